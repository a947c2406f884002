// Reads records straight from columns that are laid out as Arrow has them.
#pragma once

#include "row_writer.h"

namespace recordgate {

// One feature of a run of rows. An array that is empty stands for the simplest case.
struct TableColumn {
  std::string name;
  Type type;
  bool is_text;                // Its strings must be UTF-8.
  Bytes values;                // Floats, doubles or 64-bit integers; or the bytes of all strings.
  Array<int64_t> string_ends;  // String i is from element i up to element i + 1.
  // Likewise, the items of each row's list, then those of each of these lists, and so on. With no
  // level, row i has value i.
  std::vector<Array<int64_t>> levels;
  Bytes held;  // Whether each row has the feature.
  Form form;   // Its `decimals` are those of all the values.

  // Throws if an array would be read past its end.
  void check(size_t rows) const;
  bool holds(size_t row) const { return held.empty() || held[row]; }
  size_t width() const { return type == Type::kFloat32 ? 4 : 8; }
  size_t count() const {
    return type == Type::kBytes ? string_ends.size - 1 : values.size() / width();
  }
  Bytes string(size_t i) const {
    return {values.data() + string_ends[i], size_t(string_ends[i + 1] - string_ends[i])};
  }
};

// Each frame has a row's index and offset, and the indexes ascend. The batch points into the
// columns' arrays. A row of more than `limit` bytes is unparsable.
Batch table_batch(std::vector<TableColumn> columns, std::vector<Frame> frames, uint64_t limit);

}  // namespace recordgate
