#include "rules.h"

#include <algorithm>
#include <charconv>

namespace recordgate {
namespace {

// With no kind named, a rule still takes only the kinds that it can be applied to.
uint8_t kinds_for(const RuleSet::Ready& rule) {
  uint8_t kinds = 0;
  for (Kind kind : {Kind::kBytes, Kind::kFloat, Kind::kInt}) {
    if (rule.kind.empty() || rule.kind == name_of(kind)) kinds |= bit(kind);
  }
  if (!rule.encoded && (rule.bounded || rule.finite == true)) kinds &= ~bit(Kind::kBytes);
  if (!rule.allowed.empty()) kinds &= ~bit(Kind::kFloat);
  return kinds | bit(Kind::kNone);
}

double as_double(const Bound& bound) {
  return std::visit([](auto number) { return double(number); }, bound);
}

// The nearest integer within the bound. One that is far past 64 bits stays past them.
__int128 as_integer(const Bound& bound, bool is_min) {
  if (const double* number = std::get_if<double>(&bound))
    return __int128(std::clamp(is_min ? std::ceil(*number) : std::floor(*number), -1e30, 1e30));
  return std::visit([](auto number) { return __int128(number); }, bound);
}

}  // namespace

Range::Range(const Bound& min, const Bound& max, bool is_unsigned, bool allows_nan)
    : flip_(is_unsigned ? INT64_MIN : 0),
      least_float_(as_double(min)),
      most_float_(as_double(max)),
      allows_nan_(allows_nan) {
  __int128 least = as_integer(min, true) + flip_, most = as_integer(max, false) + flip_;
  if (least > INT64_MAX || most < INT64_MIN) {
    std::swap(least_, most_);  // No integer is within these.
    return;
  }
  if (least > INT64_MIN) least_ = int64_t(least);
  if (most < INT64_MAX) most_ = int64_t(most);
}

RuleSet::RuleSet(const std::vector<Rule>& given, bool allow_unexpected,
                 const std::vector<std::vector<std::string>>& same_length_names,
                 std::vector<std::string> id, std::vector<std::string> group, bool takes_census)
    : rules(given.size()),
      id(std::move(id)),
      group(std::move(group)),
      allow_unexpected(allow_unexpected),
      takes_census(takes_census) {
  for (size_t i = 0; i < given.size(); ++i) {
    Ready& rule = rules[i];
    static_cast<Rule&>(rule) = given[i];
    rule.key = names.label(rule.name, rule.list);
    if (rule.shape_from) rule.shape_key = names.label(*rule.shape_from);
    rule.bounded = rule.min != Rule().min || rule.max != Rule().max;
    rule.has_more = !rule.encoded && (rule.bounded || rule.finite == true || !rule.allowed.empty());
    rule.kinds = kinds_for(rule);
    rule.range = Range(rule.min, rule.max, rule.is_unsigned, rule.finite.has_value());
    rule.unsigned_range = Range(rule.min, rule.max, true, false);
    for (const std::string& item : rule.allowed) {
      uint64_t number = 0;
      auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), number);
      if (error == std::errc() && !*end) rule.allowed_unsigned.push_back(int64_t(number));
    }
    std::sort(rule.allowed_unsigned.begin(), rule.allowed_unsigned.end());
    for (const auto& name : rule.substitutes) rule.substitute_keys.push_back(names.label(name));
    rule.allowed_set.insert(rule.allowed.begin(), rule.allowed.end());
    std::sort(rule.allowed_integers.begin(), rule.allowed_integers.end());
  }
  by_key.assign(names.key_count(), -1);
  for (size_t i = 0; i < rules.size(); ++i) by_key[rules[i].key] = int32_t(i);
  auto feature_or_list = [&](const std::string& name) {
    Key key = names.label(name);
    return key < by_key.size() && by_key[key] >= 0 ? key : key + 1;
  };
  for (size_t i = 0; i < rules.size(); ++i) {
    for (const auto& name : rules[i].required_with)
      required_with.emplace_back(i, feature_or_list(name));
  }
  for (const auto& member_names : same_length_names) {
    std::string label;
    std::vector<Key> members;
    for (const auto& name : member_names) {
      label += (members.empty() ? "" : ",") + name;
      members.push_back(feature_or_list(name));
    }
    same_length.emplace_back(names.label(label), members);
    cited.insert(members.begin(), members.end());
  }
  for (const auto& [rule, other] : required_with) cited.insert({rules[rule].key, other});
  for (const Ready& rule : rules) {
    cited.insert(rule.shape_key);
    cited.insert(rule.substitute_keys.begin(), rule.substitute_keys.end());
  }
}

}  // namespace recordgate
