#include "columns.h"

#include <utility>

namespace recordgate {

ColumnGatherer::ColumnGatherer(Names& names,
                               const std::vector<std::pair<std::string, bool>>& features)
    : Visitor(names), columns_(features.size()) {
  for (const auto& [name, list] : features) keys_.push_back(names.label(name, list));
}

void ColumnGatherer::visit(const Frame& frame, const Record& record) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    for (auto& [type, column] : columns_[i]) column.held += '\0';
    if (const Feature* feature = record.find(keys_[i])) {
      bool has_kind = false;
      for (const Values& values : record.lists(*feature)) {
        if (values.type == Type::kNone) continue;
        has_kind = true;
        append(values, column_for(columns_[i], values.type));
      }
      if (!has_kind) column_for(columns_[i], Type::kNone);
    }
    for (auto& [type, column] : columns_[i]) column.offsets += bytes_of(&column.count);
  }
  indexes_ += bytes_of(&frame.index);
}

// Marks the record in hand as holding the column. A new column is empty for the records before.
Column& ColumnGatherer::column_for(Columns& columns, Type type) {
  auto [entry, fresh] = columns.try_emplace(type == Type::kInt32 ? Type::kInt64 : type);
  Column& column = entry->second;
  if (fresh) {
    column.held.resize(record_count() + 1);
    column.offsets.resize((record_count() + 1) * sizeof(int64_t));
    if (type == Type::kBytes) column.string_ends.resize(sizeof(int64_t));
  }
  column.held.back() = 1;
  return column;
}

void ColumnGatherer::append(const Values& values, Column& column) {
  column.count += int64_t(values.count);
  if (values.type != Type::kBytes) {
    column.values += number_bytes(values, scratch_);
    return;
  }
  each_string(values, [&](Bytes value) {
    int64_t end = int64_t(column.values.append(value).size());
    column.string_ends += bytes_of(&end);
  });
}

std::pair<std::string, std::vector<ColumnGatherer::Columns>> ColumnGatherer::take() {
  return {std::exchange(indexes_, {}), std::exchange(columns_, std::vector<Columns>(keys_.size()))};
}

}  // namespace recordgate
