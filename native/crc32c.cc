#include "crc32c.h"

#if defined(__x86_64__)
#include <immintrin.h>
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

struct Tables {
  uint32_t slice[8][256];  // slice[k][b]: the state after byte b and k zero bytes.

  Tables() {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? kPolynomial : 0);
      slice[0][byte] = crc;
    }
    for (int k = 1; k < 8; ++k) {
      for (int byte = 0; byte < 256; ++byte) slice[k][byte] = step(slice[k - 1][byte], 0);
    }
  }

  uint32_t step(uint32_t crc, uint8_t byte) const {
    return (crc >> 8) ^ slice[0][uint8_t(crc) ^ byte];
  }
};

const Tables kTables;

#ifdef CRC_TARGET
// The instruction takes three cycles but starts every cycle, so three lanes run side by side.
template <size_t kLane>
class Lanes {
 public:
  Lanes() {
    for (int k = 0; k < 4; ++k) {
      zeros_[k][0] = 0;
      for (uint32_t bit = 1; bit < 256; bit <<= 1) {
        uint32_t crc = bit << (8 * k);
        for (size_t i = 0; i < kLane; ++i) crc = kTables.step(crc, 0);
        for (uint32_t low = 0; low < bit; ++low) zeros_[k][bit | low] = crc ^ zeros_[k][low];
      }
    }
  }

  // Takes from `data` as long as it fills all three.
  CRC_TARGET uint32_t take(uint32_t crc, Bytes& data) const {
    for (; data.size() >= 3 * kLane; data.remove_prefix(3 * kLane)) {
      const char* at = data.data();
      uint32_t second = 0, third = 0;
      for (size_t i = 0; i < kLane; i += 8) {
        crc = CRC_WORD(crc, load<uint64_t>(at + i));
        second = CRC_WORD(second, load<uint64_t>(at + kLane + i));
        third = CRC_WORD(third, load<uint64_t>(at + 2 * kLane + i));
      }
      crc = skip(skip(crc) ^ second) ^ third;
    }
    return crc;
  }

 private:
  uint32_t skip(uint32_t crc) const {
    return zeros_[0][uint8_t(crc)] ^ zeros_[1][uint8_t(crc >> 8)] ^ zeros_[2][uint8_t(crc >> 16)] ^
           zeros_[3][crc >> 24];
  }

  uint32_t zeros_[4][256];  // The state after kLane zero bytes, for each byte of a state.
};

const Lanes<1024> kLongLanes;
const Lanes<128> kShortLanes;

#if defined(__x86_64__)
constexpr size_t kBlock = 256, kLeastFolded = 4 * kBlock;

// x to this power, modulo the polynomial, in the checksum's bit order.
constexpr uint32_t power_of_x(size_t exponent) {
  uint32_t power = 1u << 31;
  while (exponent--) power = (power >> 1) ^ (power & 1 ? kPolynomial : 0);
  return power;
}

// Takes all whole blocks from `data`. A carry-less multiplication moves a block onto the next
// without changing the checksum, so only the last block needs the CRC instruction.
__attribute__((target("avx512f,vpclmulqdq"))) uint32_t fold(uint32_t crc, Bytes& data) {
  constexpr long long kLow = power_of_x(8 * kBlock + 31), kHigh = power_of_x(8 * kBlock - 33);
  const __m512i factors = _mm512_set4_epi64(kHigh, kLow, kHigh, kLow);
  __m512i block[4];
  for (int k = 0; k < 4; ++k) block[k] = _mm512_loadu_si512(data.data() + 64 * k);
  block[0] ^= _mm512_maskz_set1_epi32(1, crc);
  for (data.remove_prefix(kBlock); data.size() >= kBlock; data.remove_prefix(kBlock)) {
    for (int k = 0; k < 4; ++k) {
      block[k] = _mm512_clmulepi64_epi128(block[k], factors, 0x00) ^
                 _mm512_clmulepi64_epi128(block[k], factors, 0x11) ^
                 _mm512_loadu_si512(data.data() + 64 * k);
    }
  }
  uint64_t words[kBlock / 8];
  for (int k = 0; k < 4; ++k) _mm512_storeu_si512(words + 8 * k, block[k]);
  crc = 0;
  for (uint64_t word : words) crc = CRC_WORD(crc, word);
  return crc;
}
#endif

CRC_TARGET uint32_t crc32c_hardware(Bytes data) {
  uint32_t crc = ~0u;
#if defined(__x86_64__)
  if (data.size() >= kLeastFolded && __builtin_cpu_supports("avx512f") &&
      __builtin_cpu_supports("vpclmulqdq")) {
    crc = fold(crc, data);
  }
#endif
  crc = kShortLanes.take(kLongLanes.take(crc, data), data);
  for (; data.size() >= 8; data.remove_prefix(8)) crc = CRC_WORD(crc, load<uint64_t>(data.data()));
  for (char byte : data) crc = CRC_BYTE(crc, uint8_t(byte));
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
