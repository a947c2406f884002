// 128-bit hashes, by XXH3.
#pragma once

#include "wire.h"

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash/xxhash.h>  // From pyarrow, which setup.py finds.

namespace recordgate {

struct Hash {
  uint64_t low = 0, high = 0;

  bool operator==(const Hash& other) const { return low == other.low && high == other.high; }
  bool operator!=(const Hash& other) const { return !(*this == other); }
  bool operator<(const Hash& other) const {
    return high != other.high ? high < other.high : low < other.low;
  }
  // A sum of hashes is a hash of a set: it does not depend on their order.
  void operator+=(const Hash& other) {
    low += other.low;
    high += other.high + (low < other.low);
  }
};

// For more than XXH3_MIDSIZE_MAX bytes, with the widest instructions that pay.
XXH128_hash_t hash_long(Bytes data);

inline Hash hash128(Bytes data) {
  XXH128_hash_t hash =
      data.size() > XXH3_MIDSIZE_MAX ? hash_long(data) : XXH3_128bits(data.data(), data.size());
  return {hash.low64, hash.high64};
}

}  // namespace recordgate
