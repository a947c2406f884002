#include "checker.h"

#include <algorithm>

namespace recordgate {
namespace {

constexpr size_t kMostFailures = 1 << 17;

template <class Items, class Item>
bool contains(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

Arg as_arg(const Bound& bound) {
  return std::visit([](auto number) { return Arg(number); }, bound);
}

// Whether so many values fill the shape, in which -1 stands for any size.
bool fits(uint64_t length, Array<int64_t> shape) {
  uint64_t known = 1;
  bool is_open = false;
  for (size_t i = 0; i < shape.size; ++i) {
    is_open |= shape[i] < 0;
    known *= shape[i] < 0 ? 1 : uint64_t(shape[i]);
  }
  return known && is_open ? length % known == 0 : length == known;
}

// The extents of a shape from `first` up to `stop`, as far as it has them.
Array<int64_t> part(const std::vector<int64_t>& shape, size_t first = 0, size_t stop = SIZE_MAX) {
  first = std::min(first, shape.size());
  return array_of<int64_t>(bytes_of(shape.data() + first, std::min(stop, shape.size()) - first));
}

// Whether a feature that has no rule needs no further look. Most features of a table need none.
bool is_plain(const Feature& feature) {
  const Values& values = feature.values;
  if (is_list(feature.key) || feature.tensor) return false;
  if (values.type != Type::kFloat32 && values.type != Type::kFloat64) return true;
  if (values.layout != Values::kArray || values.count != 1) return false;
  return values.type == Type::kFloat32 ? std::isfinite(load<float>(values.data.data()))
                                       : std::isfinite(load<double>(values.data.data()));
}

}  // namespace

Checker::Checker(Names& names, const RuleSet& rules, const std::optional<std::string>& split,
                 bool explain, Tolerates tolerates)
    : Visitor(names),
      rules_(rules),
      identity_(names, rules.id, rules.group),
      explain_(explain),
      tolerates_(std::move(tolerates)) {
  only_finite_.finite = true;
  if (!names.is_copy_of(rules.names)) throw std::invalid_argument("the scan has other rules");
  shortcuts_.resize(rules.by_key.size());
  for (const Ready& rule : rules.rules) {
    bool forbidden = split && contains(rule.not_in_split, *split);
    presence_.push_back(forbidden ? kForbidden : rule.optional ? kOptional : kRequired);
    required_ += presence_.back() == kRequired;
    if (forbidden || rule.has_more || rule.is_elaborate()) continue;
    uint8_t kinds = rule.no_kind_is_null ? uint8_t(rule.kinds & ~bit(Kind::kNone)) : rule.kinds;
    if (rules.finite_by_default && !rule.finite.has_value()) kinds &= uint8_t(~bit(Kind::kFloat));
    shortcuts_[rule.key] = {kinds, !rule.optional, rule.min_length,
                            rule.max_length - rule.min_length};
  }
}

template <class Describe>
void Checker::report(Code code, Key key, Describe&& describe) {
  bool is_new = key != kNoKey && (broken.empty() || broken.back() != key);
  if (is_new && code != Code::kUnexpected && !is_tolerated(code, key)) broken.push_back(key);
  bool counted = hits.add(code, key, [&] {
    sampled.emplace_back(frame_->index, code, key);
    Detail detail = describe();
    detail.step = step_;
    return Occurrence{identity_.place(*frame_, *record_), std::move(detail), {}};
  });
  if (counted && explain_) failures.emplace_back(frame_->index, code, key);
  full = failures.size() >= kMostFailures || hits.full();
}

bool Checker::is_tolerated(Code code, Key key) {
  if (!tolerates_) return false;
  auto [entry, fresh] = tolerated_.try_emplace({code, key}, false);
  if (fresh) entry->second = tolerates_(name_of(code), std::string(names.name(key)));
  return entry->second;
}

const Checker::Ready* Checker::rule_for(Key key) const {
  bool listed = key < rules_.by_key.size() && rules_.by_key[key] >= 0;
  return listed ? &rules_.rules[size_t(rules_.by_key[key])] : nullptr;
}

void Checker::visit_unparsable(const Frame& frame, const ParseError& error) {
  hits.next();
  auto [code, key] = add_unparsable(hits, error, frame, names);
  if (explain_) failures.emplace_back(frame.index, code, key);
  full = hits.full();
}

// A column is not needed if all of it surely passes, and no other feature's rule looks at it.
bool Checker::needs(const Feature& column) {
  if (rules_.takes_census || rules_.cited.count(column.key) || identity_.has(column.key))
    return true;
  const Ready* rule = rule_for(column.key);
  if (!rule && !rules_.allow_unexpected) return true;
  if (rule) {
    const bool fits = rule->kinds & bit(column.values.kind()) && rule->min_length <= 1 &&
                      rule->max_length >= 1 && presence_of(rule) != kForbidden;
    if (!fits || rule->is_elaborate() || !rule->allowed.empty()) return true;
  }
  if (column.values.type == Type::kBytes) return false;
  bool has_fault = false;
  with_numbers(column.values, scratch_, [&](auto numbers) {
    using T = decltype(numbers[0]);
    if constexpr (std::is_floating_point_v<T>) {
      if (rule ? rule->finite.value_or(rules_.finite_by_default) : rules_.finite_by_default)
        has_fault = first_non_finite(numbers) < numbers.size;
    }
    if (rule && rule->bounded)
      has_fault |= rule->range_of<T>().first_outside(numbers) < numbers.size;
  });
  return has_fault;
}

void Checker::leave_unseen(const std::vector<Key>& keys) {
  unseen_ = keys;
  std::sort(unseen_.begin(), unseen_.end());
  unseen_required_ = 0;
  for (Key key : keys) unseen_required_ += presence_of(rule_for(key)) == kRequired;
}

void Checker::visit(const Frame& frame, const Record& record) {
  hits.next();
  frame_ = &frame;
  record_ = &record;
  broken.clear();
  wrong_kinds_.clear();
  wrong_lengths_.clear();
  size_t required = unseen_required_;
  bool all_zero = false;
  if (rules_.takes_census) census.resize(names.key_count());
  uint64_t* const counts = census.empty() ? nullptr : census.data();
  const size_t listed = shortcuts_.size();
  for (const Feature& feature : record_->features) {
    if (counts) counts[feature.key] += is_held(&feature);
    if (feature.key < listed && !feature.tensor) {
      const Shortcut& shortcut = shortcuts_[feature.key];
      if ((shortcut.kinds & bit(feature.values.kind())) &&
          feature.values.count - shortcut.min_length <= shortcut.slack) {
        required += shortcut.required;
        continue;
      }
    }
    if (feature.key >= listed && rules_.allow_unexpected && is_plain(feature)) continue;
    all_zero |= feature.sparse() && feature.values.count == 0;
    const Ready* rule = rule_for(feature.key);
    Presence presence = presence_of(rule);
    required += presence == kRequired;
    if (presence == kForbidden ||
        (!rule && !rules_.allow_unexpected && !feature.any_form().is_partition())) {
      report(Code::kUnexpected, feature.key, [&] {
        if (rule) return Detail{"not-in-split"};
        return Detail{is_list(feature.key) ? "unexpected-list" : "unexpected"};
      });
    } else if (!check_kinds(rule, feature)) {
      wrong_kinds_.push_back(feature.key);
    } else if (rule) {
      if (rule->list) check_steps(*rule, feature);
      for (const Values& values : record_->lists(feature)) {
        step_ += rule->list;
        check_values(*rule, feature, values);
      }
      step_ = -1;
      if (rule->storage) check_storage(*rule->storage, feature);
      if (rule->encoded || rule->shape_from) check_shape(*rule, feature);
      if (rules_.finite_by_default && !rule->bounded && !rule->finite.has_value())
        check_finite(feature);
    } else if (rules_.finite_by_default) {
      check_finite(feature);
    }
  }
  if (rules_.refuses_empty_records && record.features.empty() && unseen_.empty())
    report(Code::kEmptyRecord, kNoKey, [] { return Detail{"no-features"}; });
  all_zero_rows += all_zero;
  for (size_t i = 0; required < required_ && i < presence_.size(); ++i) {
    Key key = rules_.rules[i].key;
    if (presence_[i] != kRequired || record_->find(key)) continue;
    if (std::binary_search(unseen_.begin(), unseen_.end(), key)) continue;
    const std::vector<Key>& others = rules_.rules[i].substitute_keys;
    if (std::any_of(others.begin(), others.end(), [&](Key k) { return record.find(k); })) continue;
    report(Code::kMissing, key, [&] {
      if (!record_->find(key ^ 1)) return Detail{"absent"};
      return Detail{is_list(key) ? "absent-list" : "absent-context"};
    });
  }
  identity_.each_lacking(*record_, [&](Key key, const char* why) {
    if (contains(wrong_kinds_, key) || contains(wrong_lengths_, key)) return;
    report(Code::kMissing, key, [&] { return Detail{why}; });
  });
  if (!wrong_kinds_.empty()) std::sort(wrong_kinds_.begin(), wrong_kinds_.end());
  for (const auto& [label, members] : rules_.same_length) check_same_length(label, members);
  for (const auto& [rule, other] : rules_.required_with) check_required_with(rule, other);
}

bool Checker::check_kinds(const Ready* rule, const Feature& feature) {
  uint8_t kinds = rule ? rule->kinds : 0xf;
  if (!is_list(feature.key) && (kinds & bit(feature.values.kind()))) return true;
  bool right = true;
  for (const Values& values : record_->lists(feature)) {
    step_ += is_list(feature.key);
    if (!(kinds & bit(values.kind()))) {
      report(Code::kWrongKind, feature.key, [&] {
        return Detail{"kind", {uint64_t(kinds), std::string(name_of(values.kind()))}};
      });
      right = false;
      break;
    }
    // No parser reads a feature list whose steps differ in kind.
    if (values.kind() != Kind::kNone) kinds = bit(values.kind()) | bit(Kind::kNone);
  }
  step_ = -1;
  return right;
}

[[gnu::noinline]] void Checker::check_steps(const Ready& rule, const Feature& feature) {
  uint64_t steps = feature.steps;
  if (steps >= rule.min_steps && steps <= rule.max_steps) return;
  report(Code::kWrongLength, feature.key,
         [&] { return Detail{"step-count", {rule.min_steps, rule.max_steps, steps}}; });
}

void Checker::check_values(const Ready& rule, const Feature& feature, const Values& values) {
  bool kindless = values.type == Type::kNone;
  // `optional` excuses an absent feature list, and not a step of one.
  if (kindless && (rule.list ? rule.no_kind_is_null : rule.optional)) return;
  uint64_t length = feature.tensor ? feature.tensor->size : values.count;
  if (length < rule.min_length || length > rule.max_length || (kindless && rule.no_kind_is_null)) {
    if (length == 0) wrong_lengths_.push_back(feature.key);
    report(Code::kWrongLength, feature.key, [&] {
      return Detail{"length", {rule.min_length, rule.max_length, length, uint64_t(kindless)}};
    });
  }
  if (!rule.flat_shape.empty() && feature.any_form().depth) {
    check_levels(rule.flat_shape, feature);
  } else if (!rule.flat_shape.empty() && !fits(length, part(rule.flat_shape))) {
    report(Code::kWrongShape, feature.key, [&] {
      return Detail{
          "list-shape",
          {std::vector<uint64_t>(rule.flat_shape.begin(), rule.flat_shape.end()), length}};
    });
  }
  if (!rule.has_more || kindless) return;
  if (values.type == Type::kBytes) {
    uint64_t position = 0;
    each_string(values, [&](Bytes value) {
      if (value.size() <= rule.allow_longer_than && !rule.allowed_set.count(value)) {
        report(Code::kNotAllowed, feature.key,
               [&] { return Detail{"not-allowed", {position, excerpt(value)}}; });
      }
      ++position;
    });
    return;
  }
  with_numbers(values, scratch_, [&](auto numbers) {
    check_numbers(rule, feature, numbers, false);
    const decltype(numbers[0]) zero = 0;
    if (length > numbers.size)
      check_numbers(rule, feature, decltype(numbers){bytes_of(&zero).data(), 1}, true);
  });
}

// Each level of nested lists takes one extent of the shape, and the innermost takes all that are
// left. A level with no extent must have lists of one.
[[gnu::noinline]] void Checker::check_levels(const std::vector<int64_t>& shape,
                                             const Feature& feature) {
  feature.form->each_list([&](uint64_t level, uint64_t position, uint64_t length) {
    if (fits(length, part(shape, level, level + 1 < feature.form->depth ? level + 1 : SIZE_MAX)))
      return true;
    report(Code::kWrongShape, feature.key, [&] {
      return Detail{"level-shape",
                    {std::vector<uint64_t>(shape.begin(), shape.end()), level, position, length}};
    });
    return false;
  });
}

void Checker::check_finite(const Feature& feature) {
  for (const Values& values : record_->lists(feature)) {
    step_ += is_list(feature.key);
    if (values.kind() != Kind::kFloat) continue;
    with_numbers(values, scratch_,
                 [&](auto numbers) { check_numbers(only_finite_, feature, numbers, false); });
  }
  step_ = -1;
}

// `unstored` if `numbers` stands for the zeros of a sparse tensor.
template <class T>
void Checker::check_numbers(const Ready& rule, const Feature& feature, Array<T> numbers,
                            bool unstored) {
  auto check = [&](Code code, const char* why, size_t at) {
    if (at == numbers.size) return;
    report(code, feature.key, [&] {
      uint64_t position = at;
      if (feature.sparse()) {
        const auto& keys = feature.tensor->keys;
        while (unstored && position < keys.size() && keys[position] == position) ++position;
        if (!unstored) position = keys[at];
      }
      Detail detail{why, {position, numbers[at]}};
      if constexpr (std::is_integral_v<T>) {
        if (rule.is_unsigned) detail.args[1] = uint64_t(numbers[at]);
      }
      if (code == Code::kOutOfRange)
        detail.args.insert(detail.args.end(), {as_arg(rule.min), as_arg(rule.max)});
      return detail;
    });
  };
  if constexpr (std::is_floating_point_v<T>) {
    if (rule.finite == true) check(Code::kNonFinite, "non-finite", first_non_finite(numbers));
  }
  if (rule.bounded) check(Code::kOutOfRange, "range", rule.range_of<T>().first_outside(numbers));
  if constexpr (std::is_integral_v<T>) {
    if (rule.allowed.empty()) return;
    const auto& allowed = std::is_unsigned_v<T> ? rule.allowed_unsigned : rule.allowed_integers;
    auto is_other = [&allowed](T value) {
      return !std::binary_search(allowed.begin(), allowed.end(), int64_t(value));
    };
    check(Code::kNotAllowed, "not-allowed", first_bad(numbers, is_other));
  }
}

void Checker::check_storage(const Storage& storage, const Feature& feature) {
  std::string type = name_of(feature.values.type);
  // An empty vector is neither dense nor sparse.
  if (type != storage.type || (feature.sparse() != storage.sparse && feature.length())) {
    report(Code::kWrongKind, feature.key, [&] {
      return Detail{"storage",
                    {storage.type, uint64_t(storage.sparse), type, uint64_t(feature.sparse())}};
    });
  } else if (!storage.shape.empty() && feature.tensor && feature.tensor->shape != storage.shape) {
    uint64_t size = 1;
    for (uint64_t extent : storage.shape) size *= extent;
    if (size != feature.length()) return;  // The length rule has spoken.
    report(Code::kWrongShape, feature.key,
           [&] { return Detail{"first-shape", {storage.shape, feature.shape()}}; });
  }
}

void Checker::check_shape(const Ready& rule, const Feature& feature) {
  const Record::Lists lists = record_->lists(feature);
  if (std::all_of(lists.begin(), lists.end(), [](auto& v) { return v.type == Type::kNone; }))
    return;
  std::optional<std::vector<int64_t>> shape;
  if (rule.shape_from) {
    const Feature* from = record_->find(rule.shape_key);
    const Ready* from_rule = rule_for(rule.shape_key);
    if (from && from->values.kind() == Kind::kInt) {
      auto extents = array_of<int64_t>(number_bytes(from->values, scratch_));
      shape.emplace();
      for (size_t i = 0; i < extents.size; ++i) shape->push_back(extents[i]);
    } else if (from ? from->values.type == Type::kNone && from_rule &&
                          (from_rule->optional || from_rule->min_length == 0)
                    : from_rule && presence_of(from_rule) != kRequired) {
      // In every other case the shape feature has a finding of its own.
      report(Code::kWrongShape, feature.key,
             [&] { return Detail{"no-shape", {*rule.shape_from}}; });
    }
  }
  if (rule.encoded) {
    Encoded job{size_t(&rule - rules_.rules.data()), identity_.place(*frame_, *record_), {}, shape};
    for (const Values& values : lists) {
      each_string(values, [&](Bytes value) { job.values.push_back({std::string(value)}); });
    }
    encoded.push_back(std::move(job));
  } else if (shape) {
    int64_t size = 1;
    for (int64_t extent : *shape) {
      if (extent < 0 || size < 0 || __builtin_mul_overflow(size, extent, &size)) size = -1;
    }
    for (const Values& values : lists) {
      uint64_t length = feature.tensor ? feature.tensor->size : values.count;
      if (int64_t(length) == size || (values.type == Type::kNone && rule.no_kind_is_null)) continue;
      report(Code::kWrongShape, feature.key, [&] {
        Blob stated;
        append_text(*record_->find(rule.shape_key), stated.data);
        return Detail{"flat-shape", {*rule.shape_from, stated, size, length}};
      });
    }
    // One number alone is the list's size, and says nothing of its shape.
    auto fits = [](int64_t wanted, int64_t found) { return wanted == -1 || wanted == found; };
    const auto& fixed = rule.flat_shape;
    if (fixed.size() > 1 && shape->size() > 1 &&
        !std::equal(fixed.begin(), fixed.end(), shape->begin(), shape->end(), fits)) {
      report(Code::kWrongShape, feature.key, [&] {
        auto bits = [](auto& sizes) { return std::vector<uint64_t>(sizes.begin(), sizes.end()); };
        return Detail{"two-shapes", {*rule.shape_from, bits(fixed), bits(*shape)}};
      });
    }
    if (feature.any_form().depth) check_levels(*shape, feature);
  }
}

void Checker::check_same_length(Key label, const std::vector<Key>& members) {
  const Feature* first = nullptr;
  for (Key key : members) {
    const Feature* feature = record_->find(key);
    if (!feature || std::binary_search(wrong_kinds_.begin(), wrong_kinds_.end(), key)) continue;
    const Ready* rule = rule_for(key);
    if (!is_list(key) && feature->values.type == Type::kNone && rule && rule->optional) continue;
    if (!first) first = feature;
    if (feature->length() == first->length()) continue;
    return report(Code::kLengthMismatch, label, [&] {
      return Detail{"same-length",
                    {std::string(names.name(first->key)), first->length(),
                     std::string(names.name(key)), feature->length()}};
    });
  }
}

[[gnu::noinline]] void Checker::check_required_with(size_t rule, Key other) {
  Key key = rules_.rules[rule].key;
  if (presence_[rule] == kForbidden || !is_held(record_->find(other))) return;
  if (is_held(record_->find(key))) return;
  report(Code::kMissing, key,
         [&] { return Detail{"required-with", {std::string(names.name(other))}}; });
}

}  // namespace recordgate
