// Compares paired records, feature by feature.
#pragma once

#include <set>

#include "clues.h"
#include "measure.h"
#include "pairing.h"

namespace recordgate {

// The size of a feature's change over all its pairs, with the arrays of the worst for pictures.
struct Change {
  struct Arrays {
    double error;
    Occurrence at;
    std::string dtype;
    Blob control, candidate;
  };
  uint64_t elements = 0, differing = 0;
  double max_abs = -1, max_rel = -1;
  std::optional<Occurrence> worst;
  std::vector<Arrays> pictures;  // The worst first.
};

// Bytes that differ, for Python to decode and compare.
struct EncodedPair {
  Key key;
  Place control_place, candidate_place;
  std::vector<Blob> control, candidate;
  // With a ledger: the pair's number, the mark of these values, and the budgets that it is under.
  uint64_t pair = 0, mark = 0;
  std::vector<size_t> budgets = {};
};

// One dataset of a diff: parses its records, and reports those that are unreadable or lack an id.
struct Side {
  Side(Names& names, const Identity& identity) : record(names), identity(identity) {}

  // False if the payload is not a record. `clean` says whether nothing was reported.
  bool read(const Batch& batch, const Frame& frame, Ledger* ledger);

  Record record;
  const Identity& identity;
  Hits hits;
  bool clean = true;
};

// It is no Visitor, since it holds two records at a time, and parses one if their bytes are equal.
class Comparer {
 public:
  struct Options {
    bool describes_all = false;   // Every finding, and not just the first few.
    bool compares_equal = false;  // A tolerance rescales, so equal records may differ.
    bool takes_glimpses = false;
    Ledger* ledger = nullptr;
  };

  Comparer(const std::vector<std::string>& id, const std::vector<std::string>& group,
           Tolerances::Lookup tolerances, Options options);

  // The next three stop early when there is much for Python to take.
  // By position: advances both batches' cursors until one batch is used up.
  void pair_in_order(Batch& control, Batch& candidate);
  // Uses up a batch whose partner shard ended after `partner_frames` frames.
  void add_surplus(Batch& batch, bool candidate, uint64_t partner_frames);
  // Compares the pairs that `load_fetched` was given. False if some are left.
  bool compare_fetched();
  // Takes the pieces that Fetcher packed, which must outlive the comparing.
  void load_fetched(Bytes pieces) { fetched_ = unpack(pieces), next_fetched_ = 0; }

  // Call it first. Every other feature is known to be equal, and may be missing from a record.
  void compare_only(const std::vector<std::string>& changed);

  Names names;
  Identity identity;
  Side sides[2] = {{names, identity}, {names, identity}};
  Hits hits;
  std::map<Key, Change> changes;  // By the key of the name as a plain feature.
  std::vector<EncodedPair> encoded;
  uint64_t pairs = 0, differing_pairs = 0;
  std::set<Key> needed;  // The features that would differ but for an expect file.
  // By position: of the id, or of whole records and of each feature. The first two are at kNoKey.
  std::unordered_map<Key, Overlap> overlaps;
  // With `takes_glimpses`. By position, `held` counts the records of each side that hold a key.
  std::map<std::pair<Code, Key>, Glimpses> glimpses;
  std::vector<std::array<uint64_t, 2>> held;
  std::map<std::pair<Code, Key>, uint64_t> ranks;  // The sum, over the pairs with each finding.
  std::set<Key> spoiled;  // The features in which a value became NaN or infinite.
  // Where only the candidate has a feature: how many of its values are finite, and how many not.
  std::map<Key, std::array<uint64_t, 2>> added;

 private:
  Place place(int side) const;
  Occurrence occurrence(Detail detail) const { return {place(1), std::move(detail), place(0)}; }
  template <class Describe>
  void report(Code code, Key key, Describe&& describe);
  bool full() const;
  bool mark_differing(Key key);
  void compare(uint16_t join_faults = 0);
  void enter_pair(uint16_t join_faults, size_t first_encoded);
  Hash content_of(const Record& record);
  Hash identity_of(const Record& record);
  void compare_feature(Key key, const Tolerance& tolerance);
  void add_glimpses(Code code, Key key);
  void add_overlaps(int side, bool is_paired);
  bool same_structure(const Feature& control, const Feature& candidate);
  bool is_cast(const Feature& control, const Feature& candidate) const;
  void compare_values(const Feature& control, const Feature& candidate);
  bool same_nesting(const Feature& control, const Feature& candidate);
  bool compare_exactly(const Feature& control, const Feature& candidate);
  bool compare_strings(const Feature& control, const Feature& candidate, Measure& measure);
  void compare_spread(const Feature& control, const Feature& candidate, const Values& a,
                      const Values& b, Measure& measure);
  void record_change(const Feature& control, const Feature& candidate, const Measure& measure);

  Tolerances tolerances_;
  Options options_;
  const Tolerance* tolerance_ = nullptr;  // Of the feature being compared.
  size_t known_keys_ = 0, next_fetched_ = 0;
  std::vector<Fetched> fetched_;
  size_t compared_keys_ = SIZE_MAX;       // Keys from this one on are passed over.
  std::vector<uint64_t> last_differing_;  // By key, the count of `pairs` when it last differed.
  Fingerprinter fingerprinter_{false}, logical_{true, false, &tolerances_};
  std::vector<std::pair<Code, Key>> faults_;  // Of this pair, for the ledger.
  const Frame* frames_[2] = {};
  Bytes files_[2];
  bool differs_ = false;
  bool is_trial_ = false;  // Then a difference sets `differs_`, and nothing else.
  std::string scratch_[2];
  std::vector<Bytes> strings_[2];
};

}  // namespace recordgate
