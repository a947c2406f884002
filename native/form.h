// What a table's column or a message's field says about its values, and an Example cannot: how
// they are nested, and what they stand for.
#pragma once

#include <string>

#include "wire.h"

namespace recordgate {

struct Form {
  // formats/parquet/arrow_leaves.py has these in the same order.
  enum Meaning : uint8_t {
    kPlain,
    kInstant,
    kTimeOfDay,
    kDuration,
    kDecimal,
    kPartition,  // The value is from a folder's name, as in `label=1/`.
    kDatePartition,
  };
  static constexpr const char* kUnits[] = {"ns", "us", "ms", "s", "days"};

  Meaning meaning = kPlain;
  uint8_t scale = 0;   // A decimal's digits after the point, or a time's position in kUnits.
  uint32_t depth = 0;  // The levels of lists, or 0 if there are fewer than two.
  // Varints, level after level. For [[1, 2], [3]] they are 2, and then 2 and 1.
  Bytes lengths;
  // A decimal's values are rounded. These are the exact ones, as Arrow stores them.
  Bytes decimals;

  bool is_time() const { return meaning >= kInstant && meaning <= kDuration; }
  bool is_partition() const { return meaning >= kPartition; }
  __int128 nanoseconds(int64_t ticks) const {
    constexpr int64_t sizes[] = {1, 1000, 1000000, 1000000000, 86400000000000};
    return __int128(ticks) * sizes[scale];
  }
  // Value `i` of `count` in digits, such as "-12.5". Equal numbers give equal text at any scale.
  std::string decimal(size_t i, size_t count) const;

  // Calls `visit(level, position, length)` for each list, until it returns false.
  template <class Visit>
  void each_list(Visit&& visit) const {
    Reader reader(lengths);
    uint64_t lists = 1, length;
    for (uint64_t level = 0; level < depth && !reader.done(); ++level) {
      uint64_t items = 0;
      for (uint64_t position = 0; position < lists; ++position, items += length) {
        if (!reader.varint(length) || !visit(level, position, length)) return;
      }
      lists = items;
    }
  }

  // As a row stores it. `read` is false if the bytes are not the form of so many values.
  std::string written() const;
  bool read(Bytes stored, size_t count);
  bool fits(size_t count) const;
};

inline constexpr Form kNoForm;

}  // namespace recordgate
