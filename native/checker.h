// Holds each record against a contract's rules.
#pragma once

#include <functional>

#include "hits.h"
#include "rules.h"
#include "scan.h"

namespace recordgate {

// Encoded values for Python to decode.
struct Encoded {
  size_t rule;
  Place place;
  std::vector<Blob> values;
  std::optional<std::vector<int64_t>> shape;
};

class Checker : public Visitor {
 public:
  // Whether checks may still read a feature that has this finding. It is asked once for each.
  using Tolerates = std::function<bool(const std::string& code, const std::string& feature)>;

  // `names` must be a copy of the rules' own. With `explain`, `failures` is filled.
  Checker(Names& names, const RuleSet& rules, const std::optional<std::string>& split, bool explain,
          Tolerates tolerates = {});

  void visit(const Frame& frame, const Record& record) override;
  void visit_unparsable(const Frame& frame, const ParseError& error) override;
  bool needs(const Feature& column) override;
  void leave_unseen(const std::vector<Key>& keys) override;

  Hits hits;
  std::vector<Encoded> encoded;
  std::vector<std::tuple<uint64_t, Code, Key>> failures;  // Each with its record's index.
  std::vector<std::tuple<uint64_t, Code, Key>> sampled;   // Those that are among the first few.
  std::vector<Key> broken;  // The features of the last record that checks must not read.
  uint64_t all_zero_rows = 0;
  std::vector<uint64_t> census;  // By key, the records that hold it, if the rules ask for that.

 private:
  using Ready = RuleSet::Ready;

  template <class Describe>
  void report(Code code, Key key, Describe&& describe);
  bool is_tolerated(Code code, Key key);
  const Ready* rule_for(Key key) const;
  void check_finite(const Feature& feature);
  bool check_kinds(const Ready* rule, const Feature& feature);
  void check_steps(const Ready& rule, const Feature& feature);
  void check_values(const Ready& rule, const Feature& feature, const Values& values);
  template <class T>
  void check_numbers(const Ready& rule, const Feature& feature, Array<T> numbers, bool unstored);
  void check_levels(const std::vector<int64_t>& shape, const Feature& feature);
  void check_storage(const Storage& storage, const Feature& feature);
  void check_shape(const Ready& rule, const Feature& feature);
  void check_same_length(Key label, const std::vector<Key>& members);
  void check_required_with(size_t rule, Key other);

  const RuleSet& rules_;
  Identity identity_;
  enum Presence : uint8_t { kOptional, kRequired, kForbidden };
  std::vector<Presence> presence_;
  Presence presence_of(const Ready* rule) const {
    return rule ? presence_[size_t(rule - rules_.rules.data())] : kOptional;
  }
  // By key, what lets a feature pass with no further look. `kinds` is 0 if there is more to check.
  struct Shortcut {
    uint8_t kinds = 0;
    bool required = false;
    uint64_t min_length = 0, slack = 0;
  };
  std::vector<Shortcut> shortcuts_;
  size_t required_ = 0;
  std::vector<Key> unseen_;  // Sorted.
  size_t unseen_required_ = 0;
  std::vector<Key> wrong_kinds_, wrong_lengths_;  // In this record.
  const Frame* frame_ = nullptr;
  const Record* record_ = nullptr;
  int64_t step_ = -1;
  bool explain_;
  Tolerates tolerates_;
  std::map<std::pair<Code, Key>, bool> tolerated_;
  Ready only_finite_;  // The rule of `finite_by_default`.
  std::string scratch_;
};

}  // namespace recordgate
