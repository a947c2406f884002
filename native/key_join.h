// Finds repeated ids, and ids and groups that are in two splits, from hashed keys.
#pragma once

#include "fingerprint.h"
#include "rows.h"
#include "scan.h"

namespace recordgate {

struct KeyRow {
  Hash key;
  uint64_t location;
  uint32_t split;
  uint16_t field;  // 0 for the id, and 1 + its place in the contract for a group feature.
  uint16_t position;
};
static_assert(sizeof(KeyRow) == 32);

// Makes a row for each record's id, and for each value of its group features.
class KeyCollector : public Visitor {
 public:
  KeyCollector(Names& names, const std::vector<std::string>& id,
               const std::vector<std::string>& group)
      : Visitor(names), identity_(names, id, group) {}

  void visit(const Frame& frame, const Record& record) override;

  std::vector<KeyRow> rows;

 private:
  Identity identity_;
  Fingerprinter fingerprinter_{false};
};

// Sorts, and drops the rows of a key that no sample can need. So a hot key takes constant room.
// Counts the repeated ids among those in `dropped`, and adds their locations to `repeats`.
void compact(std::vector<KeyRow>& rows, SplitCounts& dropped,
             std::vector<uint64_t>* repeats = nullptr);

class KeyJoin {
 public:
  // With `keep_all`, each call leaves in `repeats` the locations of the repeated ids that it found.
  explicit KeyJoin(bool keep_all) : keep_all_(keep_all) {}

  void add(Bytes piece);
  void finish();

  Cases duplicates;
  std::map<uint16_t, Cases> leaks;  // By field.
  std::vector<uint64_t> repeats;

 private:
  bool keep_all_;
  std::vector<KeyRow> rows_;
  size_t compact_at_ = 1 << 20;
};

}  // namespace recordgate
