// Key rows, for the join that finds duplicates and leaks and the join that pairs a diff's records.
//
// A scan reduces each record to a key row, whose `location` is just the record's index and whose
// `split` is 0. So the rows of a shard are the same whatever other shards there are. Before the
// join, `deal` adds the shard's number above the index, so that locations sort by file and record.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "hits.h"

namespace recordgate {

using Pieces = std::vector<std::pair<uint64_t, Blob>>;  // Bytes, each with its shuffle key.

template <class Row>
Blob take_bytes(std::vector<Row>& rows) {
  Blob taken{std::string(bytes_of(rows.data(), rows.size()))};
  rows.clear();
  return taken;
}

// Gives a shard's rows their place in the dataset, and deals them into buckets by their hash, so
// that equal keys meet.
template <class Row>
Pieces deal(Bytes data, uint64_t first_location, uint32_t split, uint32_t buckets) {
  std::unordered_map<uint64_t, size_t> positions;
  Pieces pieces;
  Array<Row> rows = array_of<Row>(data);
  for (size_t i = 0; i < rows.size; ++i) {
    Row row = rows[i];
    row.location += first_location;
    row.split = split;
    auto [entry, fresh] = positions.try_emplace(row.key.low % std::max(1u, buckets), pieces.size());
    if (fresh) pieces.push_back({entry->first, {}});
    pieces[entry->second].second.data += bytes_of(&row);
  }
  return pieces;
}

// A record that a join has something to say about, and the record that it is compared with.
struct Case {
  uint64_t location, other;
  uint32_t split, other_split;
  uint16_t position;  // Which of a group feature's values.
  bool operator<(const Case& b) const {
    return std::tie(location, position) < std::tie(b.location, b.position);
  }
};

using SplitCounts = std::map<uint32_t, uint64_t>;

// Exact counts, and the first few by location.
struct Cases {
  SplitCounts counts;
  std::vector<Case> first;

  void add(const Case& item) {
    ++counts[item.split];
    if (first.size() == kMostSamples && !(item < first.back())) return;
    first.insert(std::upper_bound(first.begin(), first.end(), item), item);
    if (first.size() > kMostSamples) first.pop_back();
  }
};

// Hands every case to `sink`, if there is one, as pieces of entries. jobs/failures.py reads
// them.
class CaseLog {
 public:
  using Sink = std::function<void(Blob)>;
  enum What : uint32_t { kRepeat, kInTwoSplits, kUnpaired };

  explicit CaseLog(Sink sink) : sink_(std::move(sink)) {}

  // `about` is a key row's field, or in a diff the side.
  void add(What what, uint16_t about, const Case& item) {
    if (!sink_) return;
    entries_.push_back({item.location, item.other, what, about, item.position});
    if (entries_.size() == 1 << 14) flush();
  }
  void flush() {
    if (!entries_.empty()) sink_(take_bytes(entries_));
  }

 private:
  struct Entry {
    uint64_t location, other;
    What what;
    uint16_t about, position;
  };
  static_assert(sizeof(Entry) == 24);

  Sink sink_;
  std::vector<Entry> entries_;
};

}  // namespace recordgate
