// Tells an image by its first bytes, with the signatures that TensorFlow goes by.
#pragma once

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

}  // namespace recordgate
