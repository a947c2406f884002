// One record, for Python to read a few values at a time. A record's values take many times its
// size as Python objects, so they are never all held.
#pragma once

#include "framing.h"

namespace recordgate {

struct RecordView {
  RecordView(const Parser& parser, Bytes payload)
      : payload(payload), record(names), error(record.parse(parser, payload)) {}
  RecordView(const Batch& batch, const Frame& frame)
      : payload(frame.payload), record(names), error(batch.read(frame, record)) {}
  RecordView(const RecordView&) = delete;

  Bytes payload;
  Names names;
  Record record;
  ParseError error;
};

// Reads a list of values from its start.
class ValueCursor {
 public:
  explicit ValueCursor(const Values& values)
      : type(values.type),
        count(values.count),
        fields_(values.layout == Values::kMessage ? values.data : Bytes()),
        run_(values.layout == Values::kMessage ? Bytes() : values.data),
        layout_(values.layout) {}

  // Calls `visit` with the next Bytes, double, uint64_t or int64_t. False at the end.
  template <class Visit>
  bool next(Visit&& visit) {
    if (taken_ == count) return false;
    ++taken_;
    if (type == Type::kBytes) {
      if (layout_ == Values::kMessage && !next_run()) return false;
      return visit(run_.rest()), true;
    }
    while (run_.done()) {
      if (!next_run()) return false;
    }
    Bytes item;
    uint64_t word;
    if (type == Type::kFloat32) {
      return run_.take(4, item) && (visit(double(load<float>(item.data()))), true);
    }
    if (type == Type::kFloat64) {
      return run_.take(8, item) && (visit(load<double>(item.data())), true);
    }
    if (layout_ == Values::kArray ? !run_.take(8, item) : !run_.varint(word)) return false;
    if (layout_ == Values::kArray) word = load<uint64_t>(item.data());
    if (type == Type::kUint64) return visit(word), true;
    return visit(type == Type::kInt32 ? int64_t(int32_t(word)) : int64_t(word)), true;
  }

  const Type type;
  const size_t count;

 private:
  // Moves to the next field that holds values: one string, one number, or packed numbers.
  bool next_run() {
    for (Field field; !fields_.done() && fields_.field(field);) {
      if (type == Type::kBytes ? field.tag == tag(1, kDelimited) : is_run(field, 1, type)) {
        run_ = Reader(field.body);
        return true;
      }
    }
    return false;
  }

  Reader fields_, run_;
  Values::Layout layout_;
  size_t taken_ = 0;
};

}  // namespace recordgate
