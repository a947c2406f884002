// What is kept of a feature's values once they are too many to count one by one. It takes constant
// room, and is the same whatever the order in which values are added and sketches merged.
#pragma once

#include <algorithm>
#include <cmath>

#include "counts.h"

namespace recordgate {

// How much is kept of one feature. There are many slices and list positions, so theirs is small.
struct Room {
  size_t exact;     // So many distinct values are counted exactly.
  size_t frequent;  // Past that, those that are one value in so many, or more.
  size_t hashes, cell_bits, buckets, batch, examples, sampled;
};
constexpr Room kRooms[] = {{1024, 250, 8192, 11, 2048, 4096, 128, 256},
                           {256, 64, 256, 9, 256, 512, 0, 64}};

// The smallest hashes, each with its exact count: one that is kept in the end was never dropped.
class HashSample {
 public:
  explicit HashSample(size_t most = 0) : most_(most) {}

  void add(uint64_t hash, uint64_t count) {
    if (hash > bound_) return;
    counts[hash] += count;
    if (counts.size() > most_) counts.erase(std::prev(counts.end()));
    if (counts.size() == most_) bound_ = counts.rbegin()->first;
  }
  void merge(const HashSample& other) {
    for (const auto& [hash, count] : other.counts) add(hash, count);
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(counts, most_, bound_);
  }

  std::map<uint64_t, uint64_t> counts;

 private:
  size_t most_;
  uint64_t bound_ = UINT64_MAX;
};

// A hash that can be undone, so that a set of hashes is a sample of the keys.
inline uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 32) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 32) * 0x94d049bb133111eb;
  return x ^ x >> 32;
}
inline uint64_t unscramble(uint64_t x) {
  x = (x ^ x >> 32) * 0x319642b2d24d8ec3;
  x = (x ^ x >> 32) * 0x96de1b173f119089;
  return x ^ x >> 32;
}

// Calls `visit` for the items that pass `test`. All are tested first and with no branch, so that
// the processor can wait for many cache misses at once.
template <class Test, class Visit>
void for_those(const std::vector<uint64_t>& items, Test&& test, Visit&& visit) {
  std::vector<uint32_t> passed(items.size());
  const uint64_t* const data = items.data();
  const size_t size = items.size();
  for (size_t i = 0; i < size; ++i) passed[i] = test(data[i]);
  for (size_t i = 0; i < size; ++i) {
    if (passed[i]) visit(data[i]);
  }
}

// The smallest of the hashes. How far they reach tells how many distinct values there are.
class SmallestHashes {
 public:
  explicit SmallestHashes(size_t most) : most_(most), slots_(2 * most) {}

  void add(uint64_t hash) {
    if (hash > bound_ || !hash) return;
    size_t at = hash & (2 * most_ - 1);
    while (slots_[at] && slots_[at] != hash) at = (at + 1) & (2 * most_ - 1);
    if (slots_[at]) return;
    slots_[at] = hash;
    if (++size_ == most_ + most_ / 3) trim();
  }
  // False for most hashes that `add` would leave out. It takes no branch.
  bool may_be_new(uint64_t hash) const {
    const uint64_t* const near = &slots_[std::min<size_t>(hash & (2 * most_ - 1), 2 * most_ - 4)];
    const int matches =
        (near[0] == hash) + (near[1] == hash) + (near[2] == hash) + (near[3] == hash);
    return int(hash <= bound_) > matches;
  }
  void warm() const { recordgate::warm(slots_); }
  void merge(const SmallestHashes& other) {
    for (uint64_t hash : other.slots_) add(hash);
  }

  // In no order, but that the greatest is last if there are `most_`.
  std::vector<uint64_t> kept() const {
    std::vector<uint64_t> hashes;
    std::copy_if(slots_.begin(), slots_.end(), std::back_inserter(hashes),
                 [](uint64_t hash) { return hash; });
    if (hashes.size() < most_) return hashes;
    std::nth_element(hashes.begin(), hashes.begin() + most_ - 1, hashes.end());
    hashes.resize(most_);
    return hashes;
  }
  uint64_t distinct() const {
    std::vector<uint64_t> hashes = kept();
    if (hashes.size() < most_) return hashes.size();
    return uint64_t(std::min(std::ldexp(double(most_ - 1), 64) / double(hashes.back()), 0x1p63));
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(most_, slots_, size_, bound_);
  }

 private:
  [[gnu::noinline]] void trim() {
    std::vector<uint64_t> hashes = kept();
    slots_.assign(2 * most_, 0);
    size_ = 0, bound_ = hashes.back();
    for (uint64_t hash : hashes) add(hash);
  }

  size_t most_;
  std::vector<uint64_t> slots_;  // 0 is an empty one.
  size_t size_ = 0;
  uint64_t bound_ = UINT64_MAX;
};

// Finds the frequent values with a count-min sketch, whose cells are plain sums.
//
// Which values are candidates depends on the order. But a value that is frequent in the whole has
// at least that share of some part, and so is always among them. A candidate is also counted
// exactly while it is one, which misses at most half of a frequent value's occurrences.
template <class Item>
class Sketch {
 public:
  explicit Sketch(const Room& room = kRooms[0])
      : smallest(room.hashes), frequent_(room.frequent), bits_(room.cell_bits) {}

  // `make()` gives what is kept of the value, should it be frequent.
  template <class Make>
  void add(uint64_t hash, uint64_t count, Make&& make) {
    smallest.add(hash);
    total_ += count;
    uint64_t least = UINT64_MAX;
    for (size_t row = 0; row < kRows; ++row)
      least = std::min(least, cells_[cell(hash, row, bits_)] += count);
    if (is_candidate(least)) propose(hash, count, make);
  }

  // As `add` for each, with a count of 1. One row at a time stays in the nearest cache.
  template <class Make>
  void add_each(const std::vector<uint64_t>& hashes, Make&& make) {
    smallest.warm();
    warm(cells_);
    for_those(
        hashes, [&](uint64_t hash) { return smallest.may_be_new(hash); },
        [&](uint64_t hash) { smallest.add(hash); });
    total_ += hashes.size();
    uint64_t* const cells = cells_.data();
    const size_t bits = bits_;
#pragma GCC unroll 6
    for (size_t row = 0; row < kRows; ++row) {
      for (uint64_t hash : hashes) ++cells[cell(hash, row, bits)];
    }
    for (uint64_t hash : hashes) {
      if (is_candidate(cells[cell(hash, 0, bits)]) && is_candidate(at_most(hash)))
        propose(hash, 1, [&] { return make(hash); });
    }
  }

  void merge(const Sketch& other) {
    smallest.merge(other.smallest);
    total_ += other.total_;
    for (size_t i = 0; i < cells_.size(); ++i) cells_[i] += other.cells_[i];
    for (const auto& [hash, theirs] : other.candidates_) {
      const auto [ours, is_new] = candidates_.emplace(hash, theirs);
      if (!is_new) ours->second.seen += theirs.seen;
    }
    prune();
  }

  // Calls `visit(item, estimated count, a count that it surely reaches)`.
  template <class Visit>
  void each_frequent(Visit&& visit) const {
    const uint64_t noise = *std::min_element(cells_.begin(), cells_.end());
    for (const auto& [hash, candidate] : candidates_) {
      uint64_t count = at_most(hash);
      if (count * frequent_ >= total_) visit(candidate.item, count - noise, candidate.seen);
    }
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(smallest, frequent_, bits_, cells_, total_, candidates_, prune_at_);
  }

  SmallestHashes smallest;

 private:
  static constexpr size_t kRows = 6, kMostBits = 11;

  struct Candidate {
    Item item;
    uint64_t seen;
    template <class Archive>
    void fields(Archive& archive) {
      archive(item, seen);
    }
  };

  static size_t cell(uint64_t hash, size_t row, size_t bits) {
    uint64_t own =
        row < 5 ? hash >> (kMostBits * row) : hash * 0x9e3779b97f4a7c15 >> (64 - kMostBits);
    return row << bits | (own & ((size_t(1) << bits) - 1));
  }
  uint64_t at_most(uint64_t hash) const {
    uint64_t least = UINT64_MAX;
    for (size_t row = 0; row < kRows; ++row)
      least = std::min(least, cells_[cell(hash, row, bits_)]);
    return least;
  }
  // Half the share that counts, since the cells also hold other values.
  bool is_candidate(uint64_t count) const { return count * 2 * frequent_ >= total_; }

  template <class Make>
  void propose(uint64_t hash, uint64_t count, Make&& make) {
    const auto known = candidates_.find(hash);
    if (known != candidates_.end()) return void(known->second.seen += count);
    candidates_.emplace(hash, Candidate{make(), count});
    if (candidates_.size() >= prune_at_) prune();
  }
  [[gnu::noinline]] void prune() {
    for (auto at = candidates_.begin(); at != candidates_.end();)
      at = is_candidate(at_most(at->first)) ? std::next(at) : candidates_.erase(at);
    prune_at_ = candidates_.size() + frequent_;
  }

  size_t frequent_, bits_;
  std::vector<uint64_t> cells_ = std::vector<uint64_t>(kRows << bits_);
  uint64_t total_ = 0;
  std::map<uint64_t, Candidate> candidates_;
  size_t prune_at_ = frequent_;
};

}  // namespace recordgate
