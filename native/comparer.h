// Compares paired records, feature by feature.
#pragma once

#include "measure.h"

namespace recordgate {

// The size of a feature's change over all its pairs, with the arrays of the first for pictures.
struct Change {
  struct Arrays {
    std::string dtype;
    Blob control, candidate;
  };
  uint64_t elements = 0, differing = 0;
  double max_abs = -1, max_rel = -1;
  std::optional<Occurrence> worst;
  std::vector<std::optional<Arrays>> pictures;
};

// Bytes that differ, for Python to decode and compare.
struct EncodedPair {
  Key key;
  Place control_place, candidate_place;
  std::vector<Blob> control, candidate;
};

// One dataset of a diff: parses its records, and reports those that are unreadable or lack an id.
struct Side {
  Side(Names& names, const Identity& identity) : record(names), identity(identity) {}

  // False if the payload is not a record. `clean` says whether nothing was reported.
  bool read(const Parser& parser, const Frame& frame);

  Record record;
  const Identity& identity;
  Hits hits;
  bool clean = true;
};

// It is no Visitor, since it holds two records at a time, and parses one if their bytes are equal.
class Comparer {
 public:
  Comparer(const std::vector<std::string>& id, const std::vector<std::string>& group,
           Tolerances::Lookup tolerances);

  // By position: advances both batches' cursors until one batch is used up.
  void pair_in_order(Batch& control, Batch& candidate);
  // Uses up a batch whose partner shard ended after `partner_frames` frames.
  void add_surplus(Batch& batch, bool candidate, uint64_t partner_frames);
  // Compares the pairs that Fetcher packed.
  void compare_fetched(Bytes pieces);

  Names names;
  Identity identity;
  Side sides[2] = {{names, identity}, {names, identity}};
  Hits hits;
  std::map<Key, Change> changes;  // By the key of the name as a plain feature.
  std::vector<EncodedPair> encoded;
  uint64_t pairs = 0, differing_pairs = 0;
  // Sums of the fingerprints of differing pairs. They are equal if records only moved.
  Hash moved[2];

 private:
  Place place(int side) const;
  Occurrence occurrence(Detail detail) const { return {place(1), std::move(detail), place(0)}; }
  template <class Describe>
  void report(Code code, Key key, Describe&& describe);
  void compare();
  bool same_structure(const Feature& control, const Feature& candidate);
  void compare_values(const Feature& control, const Feature& candidate);
  bool compare_strings(const Feature& control, const Feature& candidate, Measure& measure);
  void compare_spread(const Feature& control, const Feature& candidate, const Values& a,
                      const Values& b, Measure& measure);
  void record_change(const Feature& control, const Feature& candidate, const Measure& measure);

  Tolerances tolerances_;
  size_t known_keys_ = 0;
  Fingerprinter fingerprinter_{false};
  const Frame* frames_[2] = {};
  Bytes files_[2];
  bool differs_ = false;
  std::string scratch_[2];
  std::vector<Bytes> strings_[2];
};

}  // namespace recordgate
