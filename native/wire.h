// Bounds-checked reading of the protobuf wire format, and the writing of varints.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "recordgate needs a little-endian machine"
#endif

namespace recordgate {

using Bytes = std::string_view;

template <class T>
T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class T>
Bytes bytes_of(const T* items, size_t count = 1) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

// As `==`, without a call for the lengths that feature names mostly have.
inline bool same(Bytes a, Bytes b) {
  size_t size = a.size();
  if (size != b.size()) return false;
  auto both_ends = [&](auto word) {
    using Word = decltype(word);
    size_t last = size - sizeof word;
    return ((load<Word>(&a[0]) ^ load<Word>(&b[0])) |
            (load<Word>(&a[last]) ^ load<Word>(&b[last]))) == 0;
  };
  if (size >= 8 && size <= 16) return both_ends(uint64_t());
  return size >= 4 && size < 8 ? both_ends(uint32_t()) : a == b;
}

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr uint8_t tag(int number, WireType type) { return uint8_t(number << 3 | type); }

struct Field {
  uint32_t tag;
  Bytes body;  // The value's own bytes: without the tag, and without a length.
  uint32_t number() const { return tag >> 3; }
  uint32_t type() const { return tag & 7; }
};

inline char* put_varint(char* at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = char(value | 0x80);
  *at++ = char(value);
  return at;
}

inline void append_varint(std::string& out, uint64_t value) {
  char digits[10];
  out.append(digits, size_t(put_varint(digits, value) - digits));
}

// Every method returns false, rather than read past the end.
class Reader {
 public:
  explicit Reader(Bytes data) : at_(data.data()), end_(data.data() + data.size()) {}

  bool done() const { return at_ == end_; }
  size_t left() const { return size_t(end_ - at_); }
  Bytes rest() const { return Bytes(at_, left()); }

  // Consumes `expected` if it comes next in its one-byte form.
  bool accept(uint8_t expected) {
    if (done() || uint8_t(*at_) != expected) return false;
    ++at_;
    return true;
  }

  bool varint(uint64_t& value, int most_bytes = 10) {
    value = 0;
    for (int i = 0; i < most_bytes && !done(); ++i) {
      uint8_t byte = uint8_t(*at_++);
      value |= uint64_t(byte & 0x7f) << (7 * i);
      if (byte < 0x80) return true;
    }
    return false;
  }

  bool take(uint64_t size, Bytes& out) {
    if (size > left()) return false;
    out = Bytes(at_, size);
    at_ += size;
    return true;
  }

  bool delimited(Bytes& out) {
    if (!done() && uint8_t(*at_) < 0x80) return take(uint8_t(*at_++), out);
    uint64_t size;
    return varint(size, 5) && take(size, out);
  }

  // Any field but a group, which TensorFlow refuses too. So nothing nests without bound.
  bool field(Field& out) {
    uint64_t value;
    if (!varint(value, 5) || value < 8 || value > UINT32_MAX) return false;
    out.tag = uint32_t(value);
    const char* start = at_;
    switch (out.type()) {
      case kVarint:
        if (!varint(value)) return false;
        out.body = Bytes(start, size_t(at_ - start));
        return true;
      case kFixed64: return take(8, out.body);
      case kDelimited: return delimited(out.body);
      case kFixed32: return take(4, out.body);
      default: return false;
    }
  }

 private:
  const char* at_;
  const char* end_;
};

// Calls `visit` with each field, until it returns false. True if the whole message was visited.
template <class Visit>
bool each_field(Bytes message, Visit&& visit) {
  Reader reader(message);
  Field field;
  while (!reader.done()) {
    if (!reader.field(field) || !visit(field)) return false;
  }
  return true;
}

// Adds the number of varints in `packed` to `count`. False if one is cut or too long.
inline bool count_varints(Bytes packed, size_t& count) {
  size_t run = 0;
  for (char byte : packed) {
    if (uint8_t(byte) < 0x80) {
      ++count;
      run = 0;
    } else if (++run == 10) {
      return false;
    }
  }
  return run == 0;
}

}  // namespace recordgate
