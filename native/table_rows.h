// Turns columns, laid out as Arrow has them, into rows.
#pragma once

#include "row_writer.h"

namespace recordgate {

// One feature of a run of rows. An array that is empty stands for the simplest case.
struct TableColumn {
  std::string name;
  Type type;
  bool is_text;                // Its strings must be UTF-8.
  Bytes values;                // Floats, doubles or int64s; or the bytes of all strings.
  Array<int64_t> string_ends;  // String i is from element i up to element i + 1.
  Array<int64_t> offsets;      // Likewise, the values of each row. Or else row i has value i.
  Bytes held;                  // Whether each row has the feature.
  Bytes present;               // Whether each value is there, and not a null in a list.

  // Throws if an array would be read past its end.
  void check(size_t rows) const;
  Bytes string(size_t i) const {
    return {values.data() + string_ends[i], size_t(string_ends[i + 1] - string_ends[i])};
  }
};

// The rows have indexes from `first`, and offsets from `offset`.
Batch to_rows(const std::vector<TableColumn>& columns, size_t rows, uint64_t first, uint64_t offset,
              uint64_t limit);

}  // namespace recordgate
