// Writes rows: the payloads that stand for the records of other formats.
//
// A row is an Example whose Feature may also be 4: DoubleList or 5: Uint64List, and may end with
// 6: its Form. Or else it is a zero byte, and then the text that says why the record could not be
// read.
#pragma once

#include "framing.h"

namespace recordgate {

// In a frame's offset: the record has no byte of its own, and the rest only says roughly where.
constexpr uint64_t kNoOffset = uint64_t(1) << 63;

// Adds a string to the body of a BytesList.
inline void append_string(std::string& out, Bytes value) {
  out += char(tag(1, kDelimited));
  append_varint(out, value.size());
  out += value;
}

class RowWriter {
 public:
  // A row of more than `limit` bytes is refused.
  explicit RowWriter(uint64_t limit, size_t expected = 0);

  void start(uint64_t index, uint64_t offset);
  // `run` is packed numbers, or one string.
  void add(Bytes name, Type type, Bytes run) {
    bool is_run = type == Type::kBytes || !run.empty();
    size_t size = run.size();
    if (name.size() + size > 116 || !is_run) return add_large(name, type, run, is_run);
    // Every length is one byte, as in parse_small of example.cc.
    char* at = room(name.size() + size + 18);
    uint32_t head =
        0x000a000a | uint32_t(name.size() + size + 8) << 8 | uint32_t(name.size()) << 24;
    uint64_t middle = 0x12 | (size + 4) << 8 | uint64_t(tag_of(type)) << 16 | (size + 2) << 24 |
                      0x0aull << 32 | size << 40;
    std::memcpy(at, &head, 4);
    at = copy(at + 4, name);
    std::memcpy(at, &middle, 8);
    size_ = size_t(copy(at + 6, run) - data_.data());
  }
  void add(Bytes name, const Values& values, const Form* form);
  // Ends the row. With a reason, that takes its place.
  void end(Bytes reason = {});
  Batch finish();

 private:
  static uint8_t tag_of(Type type) {
    static constexpr int numbers[] = {0, 1, 2, 4, 3, 3, 5};
    return tag(numbers[int(type)], kDelimited);
  }
  // Without a call, for the sizes that names and single values mostly have.
  static char* copy(char* to, Bytes from) {
    size_t size = from.size();
    auto both_ends = [&](size_t width) {
      std::memcpy(to, from.data(), width);
      std::memcpy(to + size - width, from.data() + size - width, width);
    };
    if (size > 16) {
      std::memcpy(to, from.data(), size);
    } else if (size >= 8) {
      both_ends(8);
    } else if (size >= 4) {
      both_ends(4);
    } else if (size) {
      to[0] = from[0], to[size / 2] = from[size / 2], to[size - 1] = from[size - 1];
    }
    return to + size;
  }
  char* room(size_t size) {
    if (data_.size() - size_ < size) data_.resize(size_ + size + data_.size() / 2);
    return &data_[size_];
  }
  void add_large(Bytes name, Type type, Bytes body, bool is_run, Bytes form = {});

  struct Row {
    size_t start;
    uint64_t index, offset;
  };
  uint64_t limit_;
  std::string data_, varints_;
  size_t size_ = 0;
  std::vector<Row> rows_;
};

}  // namespace recordgate
