// Gathers chosen features of many records as ragged columns, for numpy and Arrow to work on.
#pragma once

#include <map>

#include "scan.h"

namespace recordgate {

// The values of one feature that are stored as one type. A feature list's steps are joined, and a
// sparse tensor gives the values that it stores.
struct Column {
  std::string values;       // Floats, doubles or int64s, or else the strings end to end.
  std::string string_ends;  // For strings: int64s, a 0 and then where each ends in `values`.
  std::string offsets;      // Int64s, a 0 and then how many values there are after each record.
  std::string held;         // A byte for each record: whether it has the feature as this type.
  int64_t count = 0;
};

class ColumnGatherer : public Visitor {
 public:
  using Columns = std::map<Type, Column>;

  // Each feature is a name, and whether it is a feature list.
  ColumnGatherer(Names& names, const std::vector<std::pair<std::string, bool>>& features);

  void visit(const Frame& frame, const Record& record) override;
  // The index of each record visited since the last call, as int64s, and each feature's columns.
  std::pair<std::string, std::vector<Columns>> take();

  size_t record_count() const { return indexes_.size() / sizeof(int64_t); }

 private:
  Column& column_for(Columns& columns, Type type);
  void append(const Values& values, Column& column);

  std::vector<Key> keys_;
  std::vector<Columns> columns_;
  std::string indexes_, scratch_;
};

}  // namespace recordgate
