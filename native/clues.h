// Small samples of a diff's pairs, from which Python works out what kind of change it was.
//
// Each keeps the items with the smallest hashes. So it does not depend on the order of the pairs,
// and two of them merge.
#pragma once

#include <array>
#include <cmath>
#include <map>

#include "fingerprint.h"
#include "hits.h"

namespace recordgate {

constexpr size_t kMostOverlapHashes = 64, kMostGlimpses = 32, kGlimpseNumbers = 64;

// Whether values that one side lacks in their place are elsewhere on the other side.
struct Overlap {
  void add(uint64_t hash, int side) {
    if (counts.size() == kMostOverlapHashes && hash > counts.rbegin()->first) return;
    ++counts[hash][size_t(side)];
    if (counts.size() > kMostOverlapHashes) counts.erase(std::prev(counts.end()));
  }

  std::map<uint64_t, std::array<uint64_t, 2>> counts;  // On each side, by the value's hash.
};

// A little of one feature of one record.
struct Glimpse {
  Glimpse(const Record& record, const Feature& feature, Fingerprinter& fingerprinter)
      : digest(fingerprinter.values(record, feature).low) {
    std::string scratch;
    for (const Values& values : record.lists(feature)) {
      if (values.type != Type::kNone) type = values.type;
      if (values.kind() == Kind::kFloat || values.kind() == Kind::kInt) {
        with_numbers(values, scratch, [&](auto all) {
          for (size_t i = 0; i < all.size && numbers.size() < kGlimpseNumbers; ++i) {
            if (all[i] != 0)
              numbers[feature.sparse() ? feature.tensor->keys[i] : size + i] = all[i];
          }
        });
      }
      size += feature.tensor ? feature.tensor->size : values.count;
    }
  }

  Type type = Type::kNone;
  uint64_t digest, size = 0;
  std::map<uint64_t, Arg> numbers;  // The first that are not zero, by position.
};

inline uint64_t count_non_finite(const Record& record, const Feature& feature) {
  uint64_t count = 0;
  std::string scratch;
  for (const Values& values : record.lists(feature)) {
    if (values.kind() != Kind::kFloat) continue;
    with_numbers(values, scratch, [&](auto all) {
      for (size_t i = 0; i < all.size; ++i) count += !std::isfinite(double(all[i]));
    });
  }
  return count;
}

// Orders pairs as if at random.
inline uint64_t rank_of(uint64_t index) { return hash128(bytes_of(&index)).low; }

// Of the pairs that have one finding, by rank. A side that lacks the feature has no glimpse.
using Glimpses = std::map<uint64_t, std::array<std::optional<Glimpse>, 2>>;

}  // namespace recordgate
