#include "table_rows.h"

namespace recordgate {
namespace {

size_t width_of(Type type) { return type == Type::kFloat32 ? 4 : 8; }

bool ascends_to(Array<int64_t> ends, size_t most) {
  bool descends = false;
  for (size_t i = 1; i < ends.size; ++i) descends |= ends[i] < ends[i - 1];
  return ends.size && !descends && ends[0] >= 0 && size_t(ends[ends.size - 1]) <= most;
}

bool is_ascii(Bytes text) {
  char all = 0;
  for (char byte : text) all |= byte;
  return !(all & 0x80);
}

// False if a string is not the text that it should be.
bool add_list(const TableColumn& column, size_t row, bool checks_text, RowWriter& writer,
              std::string& body) {
  size_t start = size_t(column.offsets[row]), stop = size_t(column.offsets[row + 1]);
  size_t width = width_of(column.type);
  if (kind_of(column.type) == Kind::kFloat && column.present.empty()) {
    writer.add(column.name, column.type,
               column.values.substr(start * width, (stop - start) * width));
    return true;
  }
  body.clear();
  for (size_t i = start; i < stop; ++i) {
    if (!column.present.empty() && !column.present[i]) continue;
    if (column.type == Type::kBytes) {
      if (checks_text && !is_utf8(column.string(i))) return false;
      append_string(body, column.string(i));
    } else if (column.type == Type::kInt64) {
      append_varint(body, array_of<uint64_t>(column.values)[i]);
    } else {
      body += column.values.substr(i * width, width);
    }
  }
  column.type == Type::kBytes ? writer.add_strings(column.name, body)
                              : writer.add(column.name, column.type, body);
  return true;
}

}  // namespace

void TableColumn::check(size_t rows) const {
  bool is_sound = type != Type::kBytes || ascends_to(string_ends, values.size());
  size_t count = type == Type::kBytes ? string_ends.size - 1 : values.size() / width_of(type);
  is_sound &= offsets.size ? offsets.size == rows + 1 && ascends_to(offsets, count) : count >= rows;
  is_sound &= (held.empty() || held.size() == rows) && (present.empty() || present.size() >= count);
  if (!is_sound) throw std::invalid_argument("the arrays of the column " + name + " do not agree");
}

Batch to_rows(const std::vector<TableColumn>& columns, size_t rows, uint64_t first, uint64_t offset,
              uint64_t limit) {
  std::vector<char> checks_text;
  size_t expected = 0;
  for (const TableColumn& column : columns) {
    column.check(rows);
    checks_text.push_back(column.is_text && !is_ascii(column.values));
    expected += column.values.size() + (column.held.empty() ? rows * (column.name.size() + 11) : 0);
  }
  RowWriter writer(limit, expected);
  std::string body, reason;
  for (size_t row = 0; row < rows; ++row) {
    writer.start(first + row, offset);
    reason.clear();
    const char* checks = checks_text.data();
    for (const TableColumn& column : columns) {
      bool is_sound = true, is_checked = *checks++;
      if (!column.held.empty() && !column.held[row]) continue;
      if (column.offsets.size) {
        is_sound = add_list(column, row, is_checked, writer, body);
      } else {
        char digits[10];
        Bytes run;
        if (column.type == Type::kBytes) {
          run = column.string(row);
          is_sound = !is_checked || is_utf8(run);
        } else if (column.type == Type::kInt64) {
          run = {digits,
                 size_t(put_varint(digits, array_of<uint64_t>(column.values)[row]) - digits)};
        } else {
          run = {column.values.data() + row * width_of(column.type), width_of(column.type)};
        }
        writer.add(column.name, column.type, run);
      }
      if (!is_sound)
        reason = "the string column " + column.name + " holds bytes that are not UTF-8";
    }
    writer.end(reason);
  }
  return writer.finish();
}

}  // namespace recordgate
