#include "row_writer.h"

#include "parsers.h"

namespace recordgate {
namespace {

constexpr size_t kHead = 6;  // A tag, and a length that is padded to five bytes.

size_t delimited_size(size_t size) {
  char digits[10];
  return 1 + size_t(put_varint(digits, size) - digits) + size;
}

}  // namespace

RowWriter::RowWriter(uint64_t limit, size_t expected)
    : limit_(std::min<uint64_t>(limit, UINT32_MAX)), data_(expected + 64, '\0') {}

void RowWriter::start(uint64_t index, uint64_t offset) {
  rows_.push_back({size_, index, offset});
  *room(kHead) = char(tag(1, kDelimited));
  size_ += kHead;
}

void RowWriter::add(Bytes name, const Values& values, const Form* form) {
  Bytes body = values.data;
  if (values.kind() == Kind::kInt && values.layout == Values::kArray) {
    Array<uint64_t> numbers = array_of<uint64_t>(body);
    varints_.clear();
    for (size_t i = 0; i < numbers.size; ++i) append_varint(varints_, numbers[i]);
    body = varints_;
  }
  bool is_run = values.layout != Values::kMessage && (values.type == Type::kBytes || !body.empty());
  if (is_run && !form) return add(name, values.type, body);
  add_large(name, values.type, body, is_run, form ? form->written() : "");
}

void RowWriter::add_large(Bytes name, Type type, Bytes body, bool is_run, Bytes form) {
  size_t list = is_run ? delimited_size(body.size()) : body.size();
  size_t feature = delimited_size(list) + (form.empty() ? 0 : delimited_size(form.size()));
  size_t entry = delimited_size(name.size()) + delimited_size(feature);
  char* at = room(delimited_size(entry));
  auto open = [&](uint8_t field_tag, size_t size) {
    *at = char(field_tag);
    at = put_varint(at + 1, size);
  };
  open(tag(1, kDelimited), entry);
  open(tag(1, kDelimited), name.size());
  at = copy(at, name);
  open(tag(2, kDelimited), feature);
  open(tag_of(type), list);
  if (is_run) open(tag(1, kDelimited), body.size());
  at = copy(at, body);
  if (!form.empty()) open(tag(6, kDelimited), form.size());
  size_ = size_t(copy(at, form) - data_.data());
}

void RowWriter::end(Bytes reason) {
  size_t start = rows_.back().start, size = size_ - start - kHead;
  if (reason.empty() && size > limit_)
    reason = "the record is past the limit on its size (see --max-record-bytes)";
  if (!reason.empty()) {
    size_ = start;
    char* at = room(1 + reason.size());
    *at = '\0';
    size_ = size_t(copy(at + 1, reason) - data_.data());
    return;
  }
  for (size_t i = 1; i < kHead; ++i, size >>= 7)
    data_[start + i] = char((size & 0x7f) | (i + 1 < kHead ? 0x80 : 0));
}

Batch RowWriter::finish() {
  Batch batch(parser_named("row"));
  Bytes data = batch.owned.emplace_back(std::move(data_));
  for (size_t i = 0; i < rows_.size(); ++i) {
    size_t start = rows_[i].start, stop = i + 1 < rows_.size() ? rows_[i + 1].start : size_;
    batch.frames.push_back({data.substr(start, stop - start), rows_[i].index, rows_[i].offset});
  }
  return batch;
}

}  // namespace recordgate
