#include "columns.h"

#include <algorithm>
#include <utility>

namespace recordgate {

namespace {

// The usual case in a table, for a column that has one value for each record. False if it is not.
bool add_one_number(const Feature& feature, Column& column, int64_t row) {
  const Values& values = feature.values;
  if (values.count != 1 || values.type != column.type || feature.tensor || column.count != row)
    return false;
  if (feature.form && feature.form->depth) return false;
  if (values.type == Type::kFloat32 && values.layout == Values::kArray) {
    column.values.push(load<float>(values.data.data()));
  } else if (values.type == Type::kInt64 && values.layout == Values::kVarints) {
    uint64_t value = uint8_t(values.data[0]);
    if (value >= 0x80) Reader(values.data).varint(value);
    column.values.push(value);
  } else if (values.type >= Type::kFloat64 && values.layout == Values::kArray) {
    column.values.push(load<uint64_t>(values.data.data()));
  } else {
    return false;
  }
  column.count = row + 1;
  return true;
}

}  // namespace

void Buffer::grow(size_t more) {
  capacity_ = std::max({size_t(256), 2 * capacity_, size_ + more});
  std::unique_ptr<char[]> larger(new char[capacity_]);
  if (size_) std::memcpy(larger.get(), data_.get(), size_);
  data_ = std::move(larger);
}

Place Gathered::place(size_t row) const {
  if (row >= indexes.size() / sizeof(uint64_t)) throw std::out_of_range("no such row");
  const size_t at = row * sizeof(uint64_t);
  Place found{load<uint64_t>(indexes.data() + at), load<uint64_t>(offsets.data() + at), {}, {}};
  if (!id_ends.empty() && id_ends[row].second) {
    size_t start = row ? id_ends[row - 1].first : 0;
    found.id = Blob{ids.substr(start, id_ends[row].first - start)};
  }
  return found;
}

ColumnGatherer::ColumnGatherer(Names& names, Wanted wanted, const Checker* checker,
                               const std::vector<std::string>& id)
    : Visitor(names), wanted_(std::move(wanted)), checker_(checker), identity_(names, id, {}) {
  if (checker && &checker->names != &names)
    throw std::invalid_argument("the checker was made for another scan");
}

void ColumnGatherer::visit(const Frame& frame, const Record& record) {
  slots_.resize(names.key_count(), kUnasked);
  columns_.resize(names.key_count());
  const int64_t row = int64_t(record_count());
  const int32_t* const slots = slots_.data();
  Column* const* const columns = columns_.data();
  size_t numbers = 0;
  for (const Feature& feature : record.features) {
    if (slots[feature.key] == kUnwanted) continue;
    Column* column = columns[feature.key];
    if (column && add_one_number(feature, *column, row)) {
      ++numbers;
    } else {
      add_any(record, feature);
    }
  }
  value_bytes_ += numbers * sizeof(uint64_t);
  if (checker_) {
    for (Key key : checker_->broken) {
      if (key < slots_.size() && slots_[key] >= 0)
        gathered_.features[size_t(slots_[key])].broken.push_back(record_count());
    }
  }
  if (!identity_.id.empty()) {
    std::optional<Blob> id = identity_.place(frame, record).id;
    if (id) gathered_.ids += id->data;
    gathered_.id_ends.emplace_back(gathered_.ids.size(), id.has_value());
  }
  gathered_.indexes.push(frame.index);
  gathered_.offsets.push(frame.offset);
  constexpr size_t kBytesARow = 32, kBytesACell = 9;
  size_t rows = record_count() * (kBytesARow + kBytesACell * ragged_count_);
  full = value_bytes_ + gathered_.ids.size() + rows >= kFullBytes;
}

[[gnu::noinline]] void ColumnGatherer::add_any(const Record& record, const Feature& feature) {
  int32_t& slot = slots_[feature.key];
  if (slot == kUnasked) {
    bool wanted = wanted_(std::string(names.name(feature.key)), is_list(feature.key));
    if ((slot = wanted ? kNotYetSeen : kUnwanted) == kUnwanted) return;
  }
  if (slot == kNotYetSeen) {
    slot = int32_t(gathered_.features.size());
    gathered_.features.push_back({feature.key});
  }
  Column& column = add(record, feature, gathered_.features[size_t(slot)]);
  columns_[feature.key] = column.one_each ? &column : nullptr;
  if (is_list(feature.key) || feature.any_form().depth)
    add_lengths(record, feature, gathered_.features[size_t(slot)]);
}

void ColumnGatherer::add_lengths(const Record& record, const Feature& feature,
                                 Gathered::Feature& out) {
  const size_t before = out.inner_lengths.size();
  for (size_t i = 0; i < feature.steps; ++i)
    out.inner_lengths.push(uint64_t(record.lists(feature)[i].count));
  feature.any_form().each_list([&](uint64_t level, uint64_t, uint64_t length) {
    if (level + 1 == feature.form->depth) out.inner_lengths.push(length);
    return true;
  });
  out.nested.push(uint64_t(record_count()));
  out.nested.push(uint64_t(out.inner_lengths.size() - before) / sizeof(uint64_t));
  value_bytes_ += out.inner_lengths.size() - before;
}

void ColumnGatherer::make_ragged(Column& column) {
  if (!std::exchange(column.one_each, false)) return;
  ++ragged_count_;
  column.offsets.push(int64_t(0));
  for (int64_t end = 1; end <= column.count; ++end) {
    column.held.push(true);
    column.offsets.push(end);
  }
}

// Marks the earlier records that the column has not met as not holding it.
void ColumnGatherer::pad(Column& column) {
  if (column.one_each && size_t(column.count) == record_count()) return;
  make_ragged(column);
  while (column.held.size() < record_count()) {
    column.held.push(false);
    column.offsets.push(column.count);
  }
}

Column& ColumnGatherer::add(const Record& record, const Feature& feature, Gathered::Feature& out) {
  Column* column = nullptr;
  for (const Values& values : record.lists(feature)) {
    // Steps of a second kind are left out: that record has the wrong kind.
    if (values.type == Type::kNone || (column && kind_of(column->type) != values.kind())) continue;
    if (!column) column = &column_for(out, values.type);
    if (values.count != 1 || is_list(feature.key) || feature.sparse()) make_ragged(*column);
    const size_t before = column->values.size() + column->string_ends.size();
    feature.sparse() ? append_sparse(feature, *column) : append(values, *column);
    value_bytes_ += column->values.size() + column->string_ends.size() - before;
  }
  if (!column) make_ragged(*(column = &column_for(out, Type::kNone)));
  if (column->one_each) return *column;
  column->held.push(true);
  column->offsets.push(column->count);
  return *column;
}

Column& ColumnGatherer::column_for(Gathered::Feature& feature, Type type) {
  if (type == Type::kInt32) type = Type::kInt64;
  for (Column& column : feature.columns) {
    if (column.type != type) continue;
    pad(column);
    return column;
  }
  Column& column = feature.columns.emplace_back();
  column.type = type;
  if (type == Type::kBytes) column.string_ends.push(int64_t(0));
  pad(column);
  return column;
}

void ColumnGatherer::append(const Values& values, Column& column) {
  column.count += int64_t(values.count);
  if (values.type == Type::kBytes) {
    each_string(values, [&](Bytes value) {
      column.values.append(value);
      column.string_ends.push(int64_t(column.values.size()));
    });
  } else if (values.layout == Values::kVarints) {
    Reader reader(values.data);
    for (uint64_t value; reader.varint(value);) column.values.push(value);
  } else {
    column.values.append(number_bytes(values, scratch_));
  }
}

void ColumnGatherer::append_sparse(const Feature& feature, Column& column) {
  const Tensor& tensor = *feature.tensor;
  if (tensor.size > kMostSparseValues) {
    throw Refusal("a check reads the sparse feature \"" + std::string(names.name(feature.key)) +
                  "\", which has more than 16,777,216 values with its zeros, the limit");
  }
  const size_t width = column.type == Type::kFloat32 ? 4 : 8;
  const Bytes stored = number_bytes(feature.values, scratch_);
  char* dense = column.values.extend(tensor.size * width);
  std::memset(dense, 0, tensor.size * width);
  for (size_t i = 0; i < tensor.keys.size(); ++i)
    std::memcpy(dense + tensor.keys[i] * width, stored.data() + i * width, width);
  column.count += int64_t(tensor.size);
}

Gathered ColumnGatherer::take() {
  for (Gathered::Feature& feature : gathered_.features) {
    slots_[feature.key] = kNotYetSeen;
    columns_[feature.key] = nullptr;
    for (Column& column : feature.columns) pad(column);
  }
  value_bytes_ = ragged_count_ = 0;
  full = false;
  return std::exchange(gathered_, {});
}

}  // namespace recordgate
