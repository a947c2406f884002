#include "table.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "parsers.h"

namespace recordgate {
namespace {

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

// The positions of a row's first value, and of the one after its last.
std::pair<size_t, size_t> extent(const TableColumn& column, size_t row) {
  size_t start = row, stop = row + 1;
  for (Array<int64_t> ends : column.levels) start = size_t(ends[start]), stop = size_t(ends[stop]);
  return {start, stop};
}

// For a row of nested lists, or of decimals.
[[gnu::noinline]] const Form* form_of(const TableColumn& column, size_t row, Record::Spare& spare) {
  Form& form = spare.form = column.form;
  size_t start = row, stop = row + 1;
  for (Array<int64_t> ends : column.levels) {
    for (size_t i = start; form.depth && i < stop; ++i)
      append_varint(spare.bytes, uint64_t(ends[i + 1] - ends[i]));
    start = size_t(ends[start]), stop = size_t(ends[stop]);
  }
  const size_t width = form.decimals.size() / std::max<size_t>(1, column.count());
  form.lengths = spare.bytes;
  form.decimals = form.decimals.substr(start * width, (stop - start) * width);
  return &form;
}

[[gnu::noinline]] void fill_feature(const TableColumn& column, size_t row, Feature& feature,
                                    Record& record) {
  const auto [start, stop] = extent(column, row);
  Values& values = feature.values;
  values.type = column.type, values.layout = Values::kArray, values.count = stop - start;
  if (column.type != Type::kBytes) {
    values.data = {column.values.data() + start * column.width(), values.count * column.width()};
  } else if (values.count == 1) {
    values.data = column.string(start);
  } else {
    std::string& list = record.new_spare().bytes;
    for (size_t i = start; i < stop; ++i) append_string(list, column.string(i));
    values.layout = Values::kMessage, values.data = list;
  }
  feature.form = column.form.meaning ? &column.form : nullptr;
  if (column.form.depth || column.form.meaning == Form::kDecimal)
    feature.form = form_of(column, row, record.new_spare());
}

// What `fill` reads of a column in every row, kept small so that many stay in the cache.
struct Slot {
  explicit Slot(const TableColumn& column)
      : values(column.values.data()),
        string_ends(column.string_ends.data),
        held(column.held.empty() ? nullptr : column.held.data()),
        type(column.type),
        width(uint8_t(column.type == Type::kBytes ? 0 : column.width())),
        is_plain(column.levels.empty() && !column.form.meaning) {}

  Bytes value(size_t row) const {
    if (width) return {values + row * width, width};
    const Array<int64_t> ends{string_ends, 0};
    return {values + ends[row], size_t(ends[row + 1] - ends[row])};
  }

  // The processor cannot foresee reads from so many arrays at once.
  void prefetch(size_t row, size_t rows) const {
    if (!is_plain || row + 32 >= rows) return;
    __builtin_prefetch(value(row + 16).data());
    if (!width) __builtin_prefetch(string_ends + (row + 32) * sizeof(int64_t));
  }

  const char *values, *string_ends, *held;
  Type type;
  uint8_t width;
  bool is_plain;  // One plain value in a row, which is by far the commonest.
};

// Calls `visit` with each position of a byte that is not zero.
template <class Visit>
void each_held(Bytes held, Visit&& visit) {
  size_t row = 0;
  for (; row + 8 <= held.size(); row += 8) {
    for (uint64_t word = load<uint64_t>(&held[row]); word;) {
      const int byte = __builtin_ctzll(word) / 8;
      visit(row + size_t(byte));
      word &= ~(uint64_t(0xff) << 8 * byte);
    }
  }
  for (; row < held.size(); ++row) {
    if (held[row]) visit(row);
  }
}

class ArrowTable : public Table {
 public:
  ArrowTable(std::vector<TableColumn> given, const std::vector<Frame>& frames)
      : columns(std::move(given)),
        slots_(columns.begin(), columns.end()),
        row_count_(frames.size()),
        first_(frames.empty() ? 0 : frames[0].index) {
    list_columns(frames.size());
    if (frames.empty() || frames.back().index - first_ < frames.size()) return;
    for (const Frame& frame : frames) indexes_.push_back(frame.index);
  }

  std::vector<Key> leave_out(Record& record,
                             const std::function<bool(const Feature&)>& needs) const override {
    adopt(record);
    std::vector<Key> left_out, sorted = record.column_keys;
    std::sort(sorted.begin(), sorted.end());
    const bool has_twins = std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end();
    if (has_twins || !listed_ends_.empty() || !record.renames.empty()) return left_out;
    record.read_columns.clear();
    for (uint32_t number = 0; number < columns.size(); ++number) {
      Feature whole(record.column_keys[number]);
      const TableColumn& column = columns[number];
      whole.values = {column.type, Values::kArray, column.count(), column.values};
      if (!slots_[number].is_plain || slots_[number].held || needs(whole)) {
        record.read_columns.push_back(number);
      } else {
        left_out.push_back(whole.key);
      }
    }
    return left_out;
  }

  void fill(uint64_t index, Record& record) const override {
    if (record.table_serial != serial_) adopt(record);
    size_t row = index - first_;
    if (!indexes_.empty())
      row = size_t(std::lower_bound(indexes_.begin(), indexes_.end(), index) - indexes_.begin());
    const bool is_sparse = !listed_ends_.empty();
    const std::vector<uint32_t>& listed = is_sparse ? listed_ : record.read_columns;
    const uint32_t* next = listed.data() + (is_sparse ? listed_ends_[row] : 0);
    const uint32_t* const end = listed.data() + (is_sparse ? listed_ends_[row + 1] : listed.size());
    if (!is_sparse && row % 8 == 0) {
      for (uint32_t number : listed) slots_[number].prefetch(row, row_count_);
    }
    const Key* const keys = record.column_keys.data();
    const Slot* const slots = slots_.data();
    // The features of the row before are refilled, as far as this row has the same.
    Feature *feature = record.features.data(), *earlier = feature + record.features.size();
    for (; next != end; ++next) {
      const Slot& slot = slots[*next];
      if (!is_sparse && slot.held && !slot.held[row]) continue;
      Feature* own = feature;
      if (own != earlier && own->key == keys[*next]) {
        ++feature;
      } else {
        record.keep_features(size_t(own - record.features.data()));
        own = &record.put(keys[*next]);
        feature = earlier = record.features.data() + record.features.size();
      }
      if (slot.is_plain) {
        own->values = {slot.type, Values::kArray, 1, slot.value(row)};
      } else {
        fill_feature(columns[*next], row, *own, record);
      }
    }
    record.keep_features(size_t(feature - record.features.data()));
  }

  Bytes payload(uint64_t index) override { return write(index, UINT64_MAX); }

  Bytes write(uint64_t index, uint64_t limit, Bytes reason = {}) {
    record_.fill(*this, index);
    RowWriter writer(limit, 1024);
    writer.start(index, 0);
    for (const Feature& feature : record_.features)
      writer.add(names_.name(feature.key), feature.values, feature.form);
    writer.end(reason);
    return written_.emplace(writer.finish()).frames[0].payload;
  }

  const std::vector<TableColumn> columns;

 private:
  void adopt(Record& record) const {
    record.table_serial = serial_;
    record.features.clear();
    record.column_keys.clear();
    for (const TableColumn& column : columns)
      record.column_keys.push_back(record.names.label(column.name));
    record.read_columns.resize(columns.size());
    std::iota(record.read_columns.begin(), record.read_columns.end(), 0);
  }

  // If most of the table is null, each row gets a list of the columns that it has.
  void list_columns(size_t rows) {
    size_t held = 0;
    for (const TableColumn& column : columns)
      held += rows - size_t(std::count(column.held.begin(), column.held.end(), 0));
    if (held * 4 >= rows * columns.size()) return;
    const std::string all(rows, 1);
    auto each_cell = [&](auto visit) {
      for (uint32_t number = 0; number < columns.size(); ++number) {
        const Bytes own = columns[number].held;
        each_held(own.empty() ? all : own, [&](size_t row) { visit(row, number); });
      }
    };
    // Element `row + 1` is first where the row's list starts, and moves to its end as it fills.
    listed_ends_.resize(rows + 2);
    each_cell([&](size_t row, uint32_t) { ++listed_ends_[row + 2]; });
    std::partial_sum(listed_ends_.begin(), listed_ends_.end(), listed_ends_.begin());
    listed_.resize(held);
    each_cell([&](size_t row, uint32_t number) { listed_[listed_ends_[row + 1]++] = number; });
  }

  static inline std::atomic<uint64_t> tables_made_{0};

  const std::vector<Slot> slots_;
  const size_t row_count_;
  std::vector<uint32_t> listed_;  // In a sparse table, the columns of each row in turn.
  std::vector<size_t> listed_ends_;
  const uint64_t first_, serial_ = ++tables_made_;
  std::vector<uint64_t> indexes_;  // Empty if they have no gap.
  Names names_;
  Record record_{names_};
  std::optional<Batch> written_;
};

}  // namespace

void TableColumn::check(size_t rows) const {
  bool is_sound = type != Type::kBytes || ascends_to(string_ends, values.size());
  size_t items = count();
  is_sound &= form.fits(items) && (held.empty() || held.size() == rows);
  for (auto ends = levels.rbegin(); ends != levels.rend(); items = ends++->size - 1)
    is_sound &= ascends_to(*ends, items);
  if (!is_sound || items < rows)
    throw std::invalid_argument("the arrays of the column " + name + " do not agree");
}

Batch table_batch(std::vector<TableColumn> columns, std::vector<Frame> frames, uint64_t limit) {
  const size_t rows = frames.size();
  for (const TableColumn& column : columns) column.check(rows);
  Batch batch(parser_named("row"));
  auto table = std::make_unique<ArrowTable>(std::move(columns), frames);
  batch.frames = std::move(frames);
  // A row that is no record gets a payload, which says why.
  auto refuse = [&](size_t row, Bytes reason) {
    Bytes payload = table->write(batch.frames[row].index, limit, reason);
    if (payload[0] == 0) batch.frames[row].payload = batch.owned.emplace_back(payload);
  };
  size_t most = 0;  // No row takes more bytes.
  for (const TableColumn& column : table->columns) {
    most += 64 + column.name.size() + 2 * column.values.size() + 6 * column.string_ends.size;
    most += column.form.decimals.size();
    for (Array<int64_t> ends : column.levels) most += 5 * ends.size;
  }
  for (size_t row = 0; most > limit && row < rows; ++row) refuse(row, {});
  for (const TableColumn& column : table->columns) {
    if (!column.is_text || is_ascii(column.values)) continue;
    for (size_t row = 0; row < rows; ++row) {
      auto [at, stop] = extent(column, row);
      while (at < stop && is_utf8(column.string(at))) ++at;
      if (at < stop && column.holds(row))
        refuse(row, "the string column " + column.name + " holds bytes that are not UTF-8");
    }
  }
  batch.table = std::move(table);
  return batch;
}

}  // namespace recordgate
