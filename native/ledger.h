// What a diff's budgets need to know of its findings. diffing/ledger.py reads it.
//
// Expect files store digests that are made of `mark_of` and of logical fingerprints, so a change to
// either makes those files fail.
#pragma once

#include <functional>

#include "hits.h"

namespace recordgate {

// Stands for one record with its new values. A sum of marks does not depend on their order.
inline uint64_t mark_of(const Hash& record, const Hash& values = {}) {
  const Hash both[] = {record, values};
  return hash128(bytes_of(both, 2)).low;
}

class Ledger {
 public:
  // The number of the budget that limits the findings with this code and feature, if one does.
  using Lookup = std::function<std::optional<size_t>(const std::string& code,
                                                     const std::optional<std::string>& feature)>;
  // A finding. Codes are told apart by their address.
  struct Fault {
    const char* code;
    Key key = kNoKey;
    const Names* names = nullptr;
  };
  struct Entry {
    std::optional<std::string> feature;
    std::optional<size_t> budget;
    uint64_t last_serial = 0;
    std::map<uint32_t, uint64_t> marks = {};  // Their sum, by split.
  };

  // `keys` are the names of the id's features, and then of the groups.
  Ledger(Lookup lookup, const std::vector<std::string>& keys, bool takes_marks)
      : takes_marks(takes_marks), lookup_(std::move(lookup)) {
    for (const std::string& name : keys) keys_.push_back(key_names_.label(name));
  }

  // Starts the next record or pair.
  void next(uint32_t split = 0) { ++serial_, split_ = split, counted.clear(); }

  void count(const Fault& fault) {
    if (auto budget = enter(fault)) ++extra[{*budget, split_}];
  }
  // For the findings that an earlier stage has counted in this record. Call it before `count`.
  void carry(const Fault& fault) { enter(fault); }
  void mark(const Fault& fault, uint64_t mark, uint32_t split = 0) {
    if (takes_marks) entry(fault).marks[split] += mark;
  }

  // Starts a record by itself, with the id and group features that it lacks. Gives a bit for each
  // of the first eight `keys` that it lacks.
  uint8_t next(const Identity& identity, const Record& record) {
    next();
    uint8_t bits = 0;
    identity.each_lacking(record, [&](Key key, const char*) {
      count({name_of(Code::kMissing), key, &record.names});
      for (size_t i = 0; i < keys_.size() && i < 8; ++i)
        bits |= uint8_t((key_names_.name(keys_[i]) == record.names.name(key)) << i);
    });
    return bits;
  }
  // Starts a record or pair in the join, which has only those bits.
  void next(uint32_t split, uint8_t lacking) {
    next(split);
    for (size_t i = 0; lacking >> i; ++i) {
      if (lacking >> i & 1) carry({name_of(Code::kMissing), keys_[i], &key_names_});
    }
  }

  const bool takes_marks;
  std::map<std::pair<const char*, Key>, Entry> entries;
  // By budget and split: how many findings there are beyond each record's first.
  std::map<std::pair<size_t, uint32_t>, uint64_t> extra;
  std::vector<size_t> counted;  // The budgets that this record is under so far.

 private:
  Entry& entry(const Fault& fault) {
    auto [found, fresh] = entries.try_emplace({fault.code, fault.key / 2});
    Entry& entry = found->second;
    if (fresh && fault.names) entry.feature = fault.names->name(fault.key);
    if (fresh) entry.budget = lookup_(fault.code, entry.feature);
    return entry;
  }

  // The fault's budget, if another finding has already put this record under it.
  std::optional<size_t> enter(const Fault& fault) {
    Entry& found = entry(fault);
    if (!found.budget || std::exchange(found.last_serial, serial_) == serial_) return {};
    if (*found.budget >= last_serials_.size()) last_serials_.resize(*found.budget + 1);
    if (std::exchange(last_serials_[*found.budget], serial_) == serial_) return found.budget;
    counted.push_back(*found.budget);
    return {};
  }

  Lookup lookup_;
  Names key_names_;
  std::vector<Key> keys_;
  std::vector<uint64_t> last_serials_;  // By budget.
  uint64_t serial_ = 0;
  uint32_t split_ = 0;
};

// The findings of the join that a pair can have.
inline const Ledger::Fault kSplitChanged{"split-changed"}, kDuplicateId{"duplicate-id"};

}  // namespace recordgate
