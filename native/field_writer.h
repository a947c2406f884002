// Writes a protobuf field for each of many rows at once. conversion/encoding.py builds on it.
#pragma once

#include <optional>

#include "columns.h"

namespace recordgate {

// Bytes for each of some rows: those of row i are from `ends[i]` up to `ends[i + 1]`.
struct Written {
  Buffer data, ends;
};

struct FieldPart {
  Bytes data;
  std::optional<Array<uint64_t>> ends;  // Without them, each row has all of `data`.
  std::optional<Array<uint64_t>> rows;  // Those that have this part, if not all do.
};

Written write_varints(Array<uint64_t> numbers);

// For each row, its parts end to end as the length-delimited field `number`; or bare, if that is 0.
// With `skips_empty`, a row with no bytes gets no field.
Written write_fields(size_t rows, uint8_t number, const std::vector<FieldPart>& parts,
                     bool skips_empty);

}  // namespace recordgate
