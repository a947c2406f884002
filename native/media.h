// Tells by a value's first bytes whether it is meant as an image or a sound, in any common format.
#pragma once

#include <algorithm>

#include "images.h"

namespace recordgate {

enum class Media : uint8_t { kOther, kImage, kSound };

constexpr size_t kShortestMedia = 12;

// Text can start with "BM", "GIF8" or "ID3", so each test also needs a byte that text lacks.
inline Media media_of(Bytes value) {
  using namespace std::string_view_literals;
  if (value.size() < kShortestMedia) return Media::kOther;
  auto has = [&](size_t at, Bytes text) {
    return at + text.size() <= value.size() && !std::memcmp(&value[at], text.data(), text.size());
  };
  const Bytes head = value.substr(0, 48);
  // Four bytes, so that a PNG whose line ends were converted still counts.
  const Bytes format = image_format(value, 4);
  if (format == "BMP") return has(15, "\0\0\0"sv) ? Media::kImage : Media::kOther;
  if (format == "GIF") {
    bool is_binary = std::any_of(head.begin(), head.end(), [](char c) { return uint8_t(c) < 9; });
    return is_binary ? Media::kImage : Media::kOther;
  }
  if (!format.empty() || has(0, "II*\0"sv) || has(0, "MM\0*"sv) || has(4, "ftypavif") ||
      has(0, "\0\0\0\x0cjP  "sv) || (has(0, "RIFF") && has(8, "WEBP")))
    return Media::kImage;
  if (((has(0, "RIFF") || has(0, "RF64")) && has(8, "WAVE")) || has(0, "fLaC\0"sv) ||
      (has(0, "ID3") && has(4, "\0"sv)) ||
      (has(0, "OggS\0"sv) && (has(29, "vorbis") || has(28, "OpusHead"))))
    return Media::kSound;
  return Media::kOther;
}

}  // namespace recordgate
