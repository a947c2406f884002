// A contract's rules, as the checker takes them.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <unordered_set>
#include <variant>

#include "record.h"

namespace recordgate {

constexpr uint8_t bit(Kind kind) { return uint8_t(1 << int(kind)); }

// The first position at which `bad` holds, or the size. The common case vectorises.
template <class T, class Bad>
size_t first_bad(Array<T> numbers, Bad bad) {
  int any = 0;
  for (size_t i = 0; i < numbers.size; ++i) any |= int(bad(numbers[i]));
  if (!any) return numbers.size;
  size_t position = 0;
  while (!bad(numbers[position])) ++position;
  return position;
}

// How a RecordIO feature is stored. Every record must store it as most do.
struct Storage {
  std::string type;
  bool sparse = false;
  std::vector<uint64_t> shape;  // Empty if it may vary.
};

// A `min` or `max`. A double cannot hold every integer past 2^53.
using Bound = std::variant<int64_t, uint64_t, double>;

// The fields of a contract's `feature` that the scanner enforces. One that is unset keeps its
// default.
struct Rule {
  std::string name;
  bool list = false, optional = false, no_kind_is_null = false;
  std::vector<std::string> not_in_split, required_with;
  std::vector<std::string> substitutes;  // A record that holds one of these may lack the feature.
  std::string kind;
  uint64_t min_length = 0, max_length = UINT64_MAX;
  uint64_t min_steps = 0, max_steps = UINT64_MAX;
  std::optional<bool> finite;  // If it is unset, `min` and `max` reject NaN.
  bool is_unsigned = false;    // Each int64 holds the bits of a uint64.
  Bound min = -std::numeric_limits<double>::infinity();
  Bound max = std::numeric_limits<double>::infinity();
  std::vector<std::string> allowed;
  std::vector<int64_t> allowed_integers;
  uint64_t allow_longer_than = UINT64_MAX;
  bool encoded = false;  // Python decodes the values, and then applies the rules about them.
  std::optional<std::string> shape_from;
  std::vector<int64_t> flat_shape;  // The `shape` of a feature with no encoding.
  std::optional<Storage> storage;

  // Calls `read(name, field)` for each, with its name in Python's settings.
  template <class Read>
  void each_field(Read&& read) {
    read("name", name), read("is_list", list), read("optional", optional);
    read("no_kind_is_null", no_kind_is_null), read("not_in_split", not_in_split);
    read("required_with", required_with), read("substitutes", substitutes), read("kind", kind);
    read("min_length", min_length), read("max_length", max_length);
    read("min_steps", min_steps), read("max_steps", max_steps);
    read("finite", finite), read("is_unsigned", is_unsigned), read("min", min), read("max", max);
    read("allowed", allowed), read("allowed_integers", allowed_integers);
    read("allow_longer_than", allow_longer_than), read("encoded", encoded);
    read("shape_from", shape_from), read("flat_shape", flat_shape), read("storage", storage);
  }
};

// `min` and `max`, made ready for each type of number. Stored and decoded numbers both take them.
class Range {
 public:
  Range() = default;
  Range(const Bound& min, const Bound& max, bool is_unsigned, bool allows_nan);

  // The position of the first number outside, or the size.
  template <class T>
  size_t first_outside(Array<T> numbers) const {
    if constexpr (std::is_integral_v<T>) {
      int64_t least = least_, most = most_, flip = flip_;
      return first_bad(numbers, [=](T bits) {
        return ((int64_t(bits) ^ flip) < least) | ((int64_t(bits) ^ flip) > most);
      });
    } else {
      T least = T(least_float_), most = T(most_float_);
      if (allows_nan_)
        return first_bad(numbers, [=](T value) { return (value < least) | (value > most); });
      return first_bad(numbers, [=](T value) { return !(value >= least) | !(value <= most); });
    }
  }

 private:
  // The bounds of `value ^ flip_`, which puts unsigned values in the order of signed ones.
  int64_t least_ = INT64_MIN, most_ = INT64_MAX, flip_ = 0;
  double least_float_ = 0, most_float_ = 0;
  bool allows_nan_ = false;
};

// The position of the first NaN or infinity, or the size.
template <class T>
size_t first_non_finite(Array<T> numbers) {
  return first_bad(numbers,
                   [](T value) { return !(std::fabs(value) <= std::numeric_limits<T>::max()); });
}

// Rules made ready once, for any number of shards and threads.
class RuleSet {
 public:
  struct Ready : Rule {
    Key key = kNoKey, shape_key = kNoKey;
    std::vector<Key> substitute_keys;
    uint8_t kinds = 0;  // A bit for each Kind that the rule can take.
    bool bounded = false, has_more = false;
    Range range, unsigned_range;  // The second is for values that are stored as uint64.
    std::vector<int64_t> allowed_unsigned;
    std::unordered_set<Bytes> allowed_set;

    // Whether it is about more than a kind, a length and each value by itself.
    bool is_elaborate() const {
      return list || encoded || shape_from || !flat_shape.empty() || storage;
    }
    template <class T>
    const Range& range_of() const {
      return std::is_unsigned_v<T> ? unsigned_range : range;
    }
  };

  RuleSet(const std::vector<Rule>& rules, bool allow_unexpected,
          const std::vector<std::vector<std::string>>& same_length, std::vector<std::string> id,
          std::vector<std::string> group, bool takes_census);
  RuleSet(const RuleSet&) = delete;

  Names names;
  std::vector<Ready> rules;
  std::vector<int32_t> by_key;
  std::vector<std::pair<Key, std::vector<Key>>> same_length;  // A label and its members.
  std::vector<std::pair<size_t, Key>> required_with;  // A rule, and a key that calls for it.
  std::unordered_set<Key> cited;  // The features that a rule relates to another.
  std::vector<std::string> id, group;
  bool allow_unexpected, takes_census;
  bool refuses_empty_records = false;
  bool finite_by_default = false;  // For each feature whose rules say nothing of NaN.
};

}  // namespace recordgate
