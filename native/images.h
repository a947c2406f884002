// Tells an image's format by the signatures that TensorFlow goes by, and reads its shape.
#pragma once

#include <algorithm>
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

// The one reader of an image's shape, which is the shape that TensorFlow would decode it to.
struct ImageHeader {
  Bytes format;                                  // Empty if it is no image.
  uint64_t height = 0, width = 0, channels = 0;  // 0 if the header does not tell.
};

inline ImageHeader image_header(Bytes value) {
  if (value.size() < kSmallestImage) return {};
  const size_t size = value.size();
  auto byte = [&](size_t at) -> uint64_t { return at < size ? uint8_t(value[at]) : 0; };
  auto big16 = [&](size_t at) { return byte(at) << 8 | byte(at + 1); };
  auto big32 = [&](size_t at) { return big16(at) << 16 | big16(at + 2); };
  auto little16 = [&](size_t at) { return byte(at + 1) << 8 | byte(at); };
  ImageHeader header{image_format(value)};
  if (header.format == "PNG") {
    if (value.substr(12, 4) != "IHDR" || byte(25) > 6) return header;
    header = {header.format, big32(20), big32(16), uint64_t("\1\0\3\3\2\0\4"[byte(25)])};
    for (size_t at = 8; byte(25) == 3 && at + 8 <= size; at += 12 + big32(at))
      if (value.substr(at + 4, 4) == "tRNS") header.channels = 4;  // A palette with alpha.
  } else if (header.format == "JPEG") {
    for (size_t at = 2; at + 10 <= size;) {
      const uint64_t marker = byte(at) == 0xff ? byte(at + 1) : 0;
      if (marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
        return {header.format, big16(at + 5), big16(at + 7), std::min<uint64_t>(byte(at + 9), 3)};
      if (marker >= 0xd8 && marker <= 0xda) break;  // A start, an end or a scan, but no frame.
      const bool has_length = marker > 1 && marker != 0xff && marker >> 3 != 0xd0 >> 3;
      at += has_length ? 2 + big16(at + 2) : 1;
    }
  } else if (header.format == "GIF" && value[5] == 'a') {  // Text can start as GIF and BMP do.
    auto palette = [](uint64_t flags) { return flags & 0x80 ? 6 << (flags & 7) : 0; };
    header.channels = 3;
    for (size_t at = 13 + palette(byte(10)); byte(at) == '!' || byte(at) == ','; ++at) {
      if (byte(at) == ',') {  // A frame. The largest gives the size.
        header.width = std::max(header.width, little16(at + 5));
        header.height = std::max(header.height, little16(at + 7));
        at += 9 + palette(byte(at + 9));
      }
      for (at += 2; byte(at);) at += 1 + byte(at);
    }
  } else if (header.format == "BMP" && load<uint32_t>(value.data() + 14) < 256) {
    return {header.format, uint64_t(std::abs(int64_t(load<int32_t>(value.data() + 22)))),
            load<uint32_t>(value.data() + 18), little16(28) / 8};
  } else {
    return {};
  }
  return header;
}

}  // namespace recordgate
