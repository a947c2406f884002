#include "crc32c.h"

#if defined(__x86_64__)
#include <nmmintrin.h>
#define CRC_TARGET __attribute__((target("sse4.2")))
#define CRC_WORD(crc, word) uint32_t(_mm_crc32_u64(crc, word))
#define CRC_BYTE(crc, byte) _mm_crc32_u8(crc, byte)
#define CRC_AVAILABLE __builtin_cpu_supports("sse4.2")
#elif defined(__aarch64__) && defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#define CRC_TARGET
#define CRC_WORD(crc, word) __crc32cd(crc, word)
#define CRC_BYTE(crc, byte) __crc32cb(crc, byte)
#define CRC_AVAILABLE true
#elif defined(__aarch64__) && defined(__linux__) && !defined(__clang__)
#include <arm_acle.h>
#include <sys/auxv.h>
#define CRC_TARGET __attribute__((target("+crc")))
#define CRC_WORD(crc, word) __crc32cd(crc, word)
#define CRC_BYTE(crc, byte) __crc32cb(crc, byte)
#define CRC_AVAILABLE (getauxval(AT_HWCAP) & HWCAP_CRC32)
#endif

namespace recordgate {
namespace {

constexpr uint32_t kPolynomial = 0x82f63b78;
constexpr size_t kLane = 1024;

struct Tables {
  uint32_t slice[8][256];  // slice[k][b]: the state after byte b and k zero bytes.
  uint32_t lane[4][256];   // The same for kLane zero bytes, for each byte of a state.

  Tables() {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? kPolynomial : 0);
      slice[0][byte] = crc;
    }
    for (int k = 1; k < 8; ++k) {
      for (int byte = 0; byte < 256; ++byte) slice[k][byte] = step(slice[k - 1][byte], 0);
    }
    for (int k = 0; k < 4; ++k) {
      lane[k][0] = 0;
      for (uint32_t bit = 1; bit < 256; bit <<= 1) {
        uint32_t crc = bit << (8 * k);
        for (size_t i = 0; i < kLane; ++i) crc = step(crc, 0);
        for (uint32_t low = 0; low < bit; ++low) lane[k][bit | low] = crc ^ lane[k][low];
      }
    }
  }

  uint32_t step(uint32_t crc, uint8_t byte) const {
    return (crc >> 8) ^ slice[0][uint8_t(crc) ^ byte];
  }

  uint32_t skip_lane(uint32_t crc) const {
    return lane[0][uint8_t(crc)] ^ lane[1][uint8_t(crc >> 8)] ^ lane[2][uint8_t(crc >> 16)] ^
           lane[3][crc >> 24];
  }
};

const Tables kTables;

#ifdef CRC_TARGET
// The instruction takes three cycles but starts every cycle, so three lanes run side by side.
CRC_TARGET uint32_t crc32c_hardware(Bytes data) {
  const char* at = data.data();
  size_t left = data.size();
  uint32_t crc = ~0u;
  for (; left >= 3 * kLane; at += 3 * kLane, left -= 3 * kLane) {
    uint32_t second = 0, third = 0;
    for (size_t i = 0; i < kLane; i += 8) {
      crc = CRC_WORD(crc, load<uint64_t>(at + i));
      second = CRC_WORD(second, load<uint64_t>(at + kLane + i));
      third = CRC_WORD(third, load<uint64_t>(at + 2 * kLane + i));
    }
    crc = kTables.skip_lane(kTables.skip_lane(crc) ^ second) ^ third;
  }
  for (; left >= 8; at += 8, left -= 8) crc = CRC_WORD(crc, load<uint64_t>(at));
  for (; left > 0; ++at, --left) crc = CRC_BYTE(crc, uint8_t(*at));
  return ~crc;
}
#endif

}  // namespace

uint32_t crc32c_portable(Bytes data) {
  uint32_t crc = ~0u;
  for (; data.size() >= 8; data.remove_prefix(8)) {
    uint64_t word = load<uint64_t>(data.data()) ^ crc;
    crc = 0;
    for (int k = 0; k < 8; ++k) crc ^= kTables.slice[7 - k][uint8_t(word >> (8 * k))];
  }
  for (char byte : data) crc = kTables.step(crc, uint8_t(byte));
  return ~crc;
}

uint32_t crc32c(Bytes data) {
#ifdef CRC_TARGET
  static const bool hardware = CRC_AVAILABLE;
  if (hardware) return crc32c_hardware(data);
#endif
  return crc32c_portable(data);
}

}  // namespace recordgate
