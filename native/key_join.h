// Finds repeated ids, and ids and groups that are in two splits, from hashed keys.
#pragma once

#include <set>

#include "fingerprint.h"
#include "rows.h"
#include "scan.h"

namespace recordgate {

struct KeyRow {
  Hash key;
  uint64_t location;
  uint32_t split;
  uint16_t field;  // One of the three below, or 1 + its place in the contract for a group feature.
  // Of a group's value. For a whole record: how many equal records were folded into this row.
  uint16_t position;
};
static_assert(sizeof(KeyRow) == 32);

// A key that is the id, or the whole record. The last may repeat within a split, as a group may.
constexpr uint16_t kId = 0, kUniqueContent = UINT16_MAX, kContent = UINT16_MAX - 1;
inline bool must_be_unique(uint16_t field) { return field == kId || field == kUniqueContent; }
inline bool is_content(uint16_t field) { return field >= kContent; }

// Makes a row for each record's id, for each value of its group features, and for its content if
// that is given a field.
class KeyCollector : public Visitor {
 public:
  KeyCollector(Names& names, const std::vector<std::string>& id,
               const std::vector<std::string>& group, std::optional<uint16_t> content = {})
      : Visitor(names), identity_(names, id, group), content_(content) {}

  void visit(const Frame& frame, const Record& record) override;
  bool needs(const Feature& column) override { return content_ || identity_.has(column.key); }

  // These features are no part of a record's content.
  void leave_out(const std::vector<std::string>& keys);

  std::vector<KeyRow> rows;
  std::vector<Hash> hashes;  // Of each feature of the last record, if its content is wanted.

 private:
  std::vector<uint8_t> left_out_;  // By key.
  Identity identity_;
  std::optional<uint16_t> content_;
  Fingerprinter fingerprinter_{false};
};

// Sorts, and drops the rows of a key that no sample can need. So a hot key takes constant room.
// Counts the repeats among those in `dropped`, by field, and adds their locations to `repeats`.
void compact(std::vector<KeyRow>& rows, std::map<uint16_t, Cases>& dropped,
             std::vector<uint64_t>* repeats = nullptr);

class KeyJoin {
 public:
  // With `keep_all`, each call leaves in `repeats` the locations of the repeats that it found.
  explicit KeyJoin(bool keep_all, CaseLog::Sink sink = {})
      : keep_all_(keep_all), log_(std::move(sink)) {}

  void add(Bytes piece);
  // `by_size` has the splits from the largest. A record that is in several has leaked into all but
  // the first of them.
  void finish(const std::vector<uint32_t>& by_size = {});
  // After `finish`, logs the repeated and leaked records of a piece that was added. Only then is
  // each key's first record known.
  void log_repeats(Bytes piece);

  bool logs_every_leak = false;  // Each record with a leaked id or group, and not just the first.
  std::map<uint16_t, Cases> duplicates, leaks;  // By field.
  std::vector<uint64_t> repeats;
  SplitCounts twins;  // The records that have an equal in their own split.
  std::set<std::pair<uint32_t, uint32_t>> leaking;  // Each split with leaks, and their source.

 private:
  using Rows = std::vector<KeyRow>::const_iterator;

  // The first row in the largest split, among the rows of one key.
  const KeyRow& original(Rows first, Rows last) const;
  void add_leaked_records(Rows first, Rows last);

  std::map<uint32_t, size_t> ranks_;
  bool keep_all_;
  CaseLog log_;
  std::vector<KeyRow> rows_;
  size_t compact_at_ = 1 << 20;
};

}  // namespace recordgate
