#include "table.h"

#include <algorithm>
#include <atomic>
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

class ArrowTable : public Table {
 public:
  ArrowTable(std::vector<TableColumn> columns, const std::vector<Frame>& frames)
      : columns(std::move(columns)), first_(frames.empty() ? 0 : frames[0].index) {
    if (frames.empty() || frames.back().index - first_ < frames.size()) return;
    for (const Frame& frame : frames) indexes_.push_back(frame.index);
  }

  void fill(uint64_t index, Record& record) const override {
    if (std::exchange(record.table_serial, serial_) != serial_) {
      record.features.clear();
      record.column_keys.clear();
      for (const TableColumn& column : columns)
        record.column_keys.push_back(record.names.label(column.name));
    }
    // The features of the row before are refilled, as far as this row has the same.
    size_t row = index - first_;
    if (!indexes_.empty())
      row = size_t(std::lower_bound(indexes_.begin(), indexes_.end(), index) - indexes_.begin());
    const Key* keys = record.column_keys.data();
    size_t filled = 0, earlier = record.features.size();
    for (const TableColumn& column : columns) {
      const Key key = *keys++;
      if (!column.holds(row)) continue;
      if (filled >= earlier || record.features[filled].key != key) {
        record.keep_features(filled), earlier = 0;
        record.put(key);
      }
      Feature& feature = record.features[filled++];
      if (!column.levels.empty() || column.form.meaning) {
        fill_feature(column, row, feature, record);
        continue;
      }
      const size_t width = column.width();  // One plain value is by far the commonest.
      // The processor cannot foresee reads from so many arrays at once.
      if (column.type != Type::kBytes && (row + 16) * width < column.values.size())
        __builtin_prefetch(column.values.data() + (row + 16) * width);
      feature.values = {column.type, Values::kArray, 1,
                        column.type == Type::kBytes
                            ? column.string(row)
                            : Bytes(column.values.data() + row * width, width)};
    }
    record.keep_features(filled);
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
  static inline std::atomic<uint64_t> tables_made_{0};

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
