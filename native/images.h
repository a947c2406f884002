// Tells an image by its first bytes, with the signatures that TensorFlow goes by.
#pragma once

#include <cstdlib>

#include "wire.h"

namespace recordgate {

struct ImageSignature {
  Bytes format, start;
};
constexpr ImageSignature kImageSignatures[] = {
    {"JPEG", "\xff\xd8\xff"}, {"PNG", "\x89PNG\r\n\x1a\n"}, {"GIF", "GIF8"}, {"BMP", "BM"}};

// Empty if it is none. Only the first `most` bytes of a signature are compared.
inline Bytes image_format(Bytes value, size_t most = Bytes::npos) {
  for (const auto& [format, whole] : kImageSignatures) {
    Bytes start = whole.substr(0, most);
    if (value.substr(0, start.size()) == start) return format;
  }
  return {};
}

constexpr size_t kSmallestImage = 26;

struct ImageHeader {
  Bytes format;                    // Empty if it is no image.
  uint64_t height = 0, width = 0;  // 0 if the header does not tell.
};

inline ImageHeader image_header(Bytes value) {
  if (value.size() < kSmallestImage) return {};
  const char* data = value.data();
  auto big16 = [&](size_t at) -> uint64_t { return __builtin_bswap16(load<uint16_t>(data + at)); };
  const Bytes format = image_format(value);
  if (format == "PNG") return {format, big16(20) << 16 | big16(22), big16(16) << 16 | big16(18)};
  // Text can start as the next two do.
  if (format == "GIF" && value[5] == 'a')
    return {format, load<uint16_t>(data + 8), load<uint16_t>(data + 6)};
  if (format == "BMP" && load<uint32_t>(data + 14) < 256)
    return {format, uint64_t(std::abs(int64_t(load<int32_t>(data + 22)))),
            load<uint32_t>(data + 18)};
  if (format != "JPEG") return {};
  for (size_t at = 2; at + 9 <= value.size() && data[at] == '\xff';) {
    const uint8_t marker = uint8_t(data[at + 1]);
    const bool is_frame = marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
    if (is_frame) return {format, big16(at + 5), big16(at + 7)};
    at += marker == 0xff ? 1 : 2 + big16(at + 2);
  }
  return {format};
}

}  // namespace recordgate
