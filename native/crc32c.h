// CRC32C, with the CPU's instruction where it has one.
#pragma once

#include "wire.h"

namespace recordgate {

uint32_t crc32c(Bytes data);
uint32_t crc32c_portable(Bytes data);

// TFRecord stores checksums rotated and offset, so that data holding its own CRC is no special
// case.
inline uint32_t masked_crc32c(Bytes data) {
  uint32_t crc = crc32c(data);
  return ((crc >> 15) | (crc << 17)) + 0xa282ead8u;
}

}  // namespace recordgate
