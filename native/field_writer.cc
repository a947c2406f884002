#include "field_writer.h"

namespace recordgate {
namespace {

// Calls `visit` with each row that has the part, and the row's bytes.
template <class Visit>
void each_piece(const FieldPart& part, size_t rows, Visit&& visit) {
  const size_t count = part.rows ? part.rows->size : rows;
  if (part.ends && part.ends->size != count + 1) throw std::out_of_range("a part lacks rows");
  for (size_t i = 0; i < count; ++i) {
    const uint64_t row = part.rows ? (*part.rows)[i] : i;
    const uint64_t start = part.ends ? (*part.ends)[i] : 0;
    const uint64_t stop = part.ends ? (*part.ends)[i + 1] : part.data.size();
    if (row >= rows || start > stop || stop > part.data.size())
      throw std::out_of_range("a part has no such row");
    visit(row, Bytes(part.data.data() + start, stop - start));
  }
}

size_t varint_size(uint64_t value) { return size_t(70 - __builtin_clzll(value | 1)) / 7; }

}  // namespace

Written write_varints(Array<uint64_t> numbers) {
  Written out;
  out.ends.push(uint64_t(0));
  for (size_t i = 0; i < numbers.size; ++i) {
    put_varint(out.data.extend(varint_size(numbers[i])), numbers[i]);
    out.ends.push(uint64_t(out.data.size()));
  }
  return out;
}

Written write_fields(size_t rows, uint8_t number, const std::vector<FieldPart>& parts,
                     bool skips_empty) {
  std::vector<uint64_t> sizes(rows);
  for (const FieldPart& part : parts)
    each_piece(part, rows, [&](size_t row, Bytes piece) { sizes[row] += piece.size(); });
  auto has_head = [&](uint64_t size) { return number && (size || !skips_empty); };
  Written out;
  uint64_t total = 0;
  out.ends.push(total);
  for (uint64_t size : sizes)
    out.ends.push(total += size + (has_head(size) ? 1 + varint_size(size) : 0));
  char* at = out.data.extend(total);
  std::vector<char*> next(rows);
  for (size_t row = 0; row < rows; at += sizes[row++]) {
    if (has_head(sizes[row])) {
      *at = char(tag(number, kDelimited));
      at = put_varint(at + 1, sizes[row]);
    }
    next[row] = at;
  }
  for (const FieldPart& part : parts) {
    each_piece(part, rows, [&](size_t row, Bytes piece) {
      next[row] = std::copy(piece.begin(), piece.end(), next[row]);
    });
  }
  return out;
}

}  // namespace recordgate
