#include "columns.h"

#include <algorithm>
#include <utility>

namespace recordgate {

namespace {

constexpr size_t kBytesARow = 32, kBytesACell = 9;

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

Buffer count_distinct(Array<uint64_t> numbers, Array<uint64_t> offsets) {
  struct Slot {
    uint64_t number, list;  // Lists count from 1. A slot of an earlier list is free.
  };
  std::vector<Slot> table;
  Buffer counts;
  for (size_t list = 1; list < offsets.size; ++list) {
    const uint64_t start = offsets[list - 1], stop = offsets[list];
    if (start > stop || stop > numbers.size) throw std::out_of_range("no such list");
    const int shift = __builtin_clzll(2 * (stop - start) | 1);
    const size_t mask = SIZE_MAX >> shift;
    if (table.size() <= mask) table.resize(mask + 1);
    int64_t count = 0;
    for (size_t i = start; i < stop; ++i) {
      const uint64_t number = numbers[i];
      size_t at = (number ^ number >> 32) * 0x9e3779b97f4a7c15 >> shift;
      while ((table[at].list == list) & (table[at].number != number)) at = (at + 1) & mask;
      count += table[at].list != list;
      table[at] = {number, list};
    }
    counts.push(count);
  }
  return counts;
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
                               const std::vector<std::string>& id, PoolOf pool_of)
    : Visitor(names),
      wanted_(std::move(wanted)),
      pool_of_(std::move(pool_of)),
      checker_(checker),
      identity_(names, id, {}) {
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
      if (key < slots_.size() && slots_[key] >= 0 && !pools_.count(key))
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
  size_t rows = record_count() * (kBytesARow + kBytesACell * ragged_count_);
  full = value_bytes_ + gathered_.ids.size() + rows >= kFullBytes;
}

int32_t ColumnGatherer::new_slot(Key key) {
  const int32_t next = int32_t(gathered_.features.size());
  const auto pool = pools_.find(key);
  if (pool == pools_.end()) return gathered_.features.push_back({key}), next;
  const auto [slot, is_new] = pool_slots_.try_emplace(pool->second, next);
  if (is_new) gathered_.features.emplace_back(Gathered::Feature{pool->second}).is_pool = true;
  return slot->second;
}

[[gnu::noinline]] void ColumnGatherer::add_any(const Record& record, const Feature& feature) {
  const Key key = feature.key;
  int32_t& slot = slots_[key];
  if (slot == kUnasked) {
    const std::string name(names.name(key));
    if ((slot = wanted_(name, is_list(key)) ? kNotYetSeen : kUnwanted) == kUnwanted) return;
    if (auto pool = pool_of_ ? pool_of_(name, is_list(key)) : std::nullopt) pools_[key] = *pool;
  }
  if (slot == kNotYetSeen) slot = new_slot(key);
  Gathered::Feature& out = gathered_.features[size_t(slot)];
  Column& column = add(record, feature, out);
  if (is_list(key) || feature.any_form().depth) add_lengths(record, feature, out);
  if (!out.is_pool) return void(columns_[key] = column.one_each ? &column : nullptr);
  if (checker_ && std::count(checker_->broken.begin(), checker_->broken.end(), key))
    out.broken.push_back(row_in(out));
  out.members.push(uint32_t(record_count()));
  out.members.push(key);
  value_bytes_ += kBytesACell + 2 * sizeof(uint32_t);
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
  out.nested.push(uint64_t(row_in(out)));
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
void ColumnGatherer::pad(Column& column, size_t rows) {
  if (column.one_each && size_t(column.count) == rows) return;
  make_ragged(column);
  while (column.held.size() < rows) {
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
    pad(column, row_in(feature));
    return column;
  }
  Column& column = feature.columns.emplace_back();
  column.type = type;
  if (type == Type::kBytes) column.string_ends.push(int64_t(0));
  pad(column, row_in(feature));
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
    for (Column& column : feature.columns) pad(column, row_in(feature));
    if (!feature.is_pool) slots_[feature.key] = kNotYetSeen, columns_[feature.key] = nullptr;
  }
  for (const auto& member : pools_) slots_[member.first] = kNotYetSeen;
  pool_slots_.clear();
  value_bytes_ = ragged_count_ = 0;
  full = false;
  return std::exchange(gathered_, {});
}

}  // namespace recordgate
