// Holds each record against a contract's rules.
#pragma once

#include <limits>
#include <unordered_set>

#include "fingerprint.h"
#include "hits.h"
#include "key_join.h"

namespace recordgate {

// How a RecordIO feature is stored. Every record must store it as the first does.
struct Storage {
  std::string type;
  bool sparse = false;
  std::vector<uint64_t> shape;  // Empty if it may vary.
};

// A `min` or `max`. A double cannot hold every integer past 2^53.
using Bound = std::variant<int64_t, uint64_t, double>;

struct Rule {
  std::string name;
  bool list = false, optional = false, no_kind_is_null = false;
  std::vector<std::string> not_in_split, required_with;
  std::string kind;
  uint64_t min_length = 0, max_length = UINT64_MAX;
  uint64_t min_steps = 0, max_steps = UINT64_MAX;
  bool finite = false;
  bool is_unsigned = false;  // Each int64 holds the bits of a uint64.
  Bound min = -std::numeric_limits<double>::infinity();
  Bound max = std::numeric_limits<double>::infinity();
  std::vector<std::string> allowed;
  std::vector<int64_t> allowed_integers;
  uint64_t allow_longer_than = UINT64_MAX;
  bool encoded = false;  // The value rules are then Python's to apply, once it has decoded.
  std::optional<std::string> shape_from;
  std::optional<Storage> storage;
};

// Rules made ready once, for any number of shards and threads.
class RuleSet {
 public:
  struct Ready : Rule {
    Key key = kNoKey, shape_key = kNoKey;
    uint8_t kinds = 0;  // A bit for each Kind that the rule can take.
    bool bounded = false, has_more = false;
    // The bounds of `value ^ flip`, which puts unsigned values in the order of signed ones.
    int64_t least = INT64_MIN, most = INT64_MAX, flip = 0;
    double least_float = 0, most_float = 0;
    std::unordered_set<Bytes> allowed_set;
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
  std::vector<std::string> id, group;
  bool allow_unexpected, takes_census;
};

// Encoded values for Python to decode.
struct Encoded {
  size_t rule;
  Place place;
  std::vector<Blob> values;
  std::optional<std::vector<int64_t>> shape;
};

class Checker {
 public:
  // `source` is the location of the shard's record 0. With `explain`, `faults` is filled.
  Checker(const RuleSet& rules, const std::optional<std::string>& split, uint32_t split_number,
          uint64_t source, bool explain);

  std::vector<Encoded> check(const Batch& batch);

  Names names;
  Hits hits;
  std::vector<KeyRow> rows;
  std::vector<std::tuple<uint64_t, Code, Key>> faults;  // Of the last batch, by record.
  uint64_t all_zero_rows = 0;
  std::vector<uint64_t> census;  // By key, the records that hold it, if the rules ask for that.

 private:
  using Ready = RuleSet::Ready;

  template <class Describe>
  void report(Code code, Key key, Describe&& describe);
  const Ready* rule_for(Key key) const;
  void check_record(std::vector<Encoded>& encoded);
  bool check_kinds(const Ready* rule, const Feature& feature);
  void check_steps(const Ready& rule, const Feature& feature);
  void check_values(const Ready& rule, const Feature& feature, const Values& values);
  template <class T>
  void check_numbers(const Ready& rule, const Feature& feature, Array<T> numbers, bool unstored);
  void check_storage(const Storage& storage, const Feature& feature);
  void check_shape(const Ready& rule, const Feature& feature, std::vector<Encoded>& encoded);
  void check_same_length(Key label, const std::vector<Key>& members);
  void check_required_with(size_t rule, Key other);
  void add_rows();

  const RuleSet& rules_;
  Record record_{names};
  Identity identity_;
  Fingerprinter fingerprinter_{false};
  enum Presence : uint8_t { kOptional, kRequired, kForbidden };
  std::vector<Presence> presence_;
  // By key, what lets a feature pass with no further look. `kinds` is 0 if there is more to check.
  struct Shortcut {
    uint8_t kinds = 0;
    bool required = false;
    uint64_t min_length = 0, slack = 0;
  };
  std::vector<Shortcut> shortcuts_;
  size_t required_ = 0;
  std::vector<Key> wrong_kinds_, wrong_lengths_;  // In this record.
  const Frame* frame_ = nullptr;
  int64_t step_ = -1;
  uint32_t split_number_;
  uint64_t source_;
  bool explain_;
  std::string scratch_;
};

}  // namespace recordgate
