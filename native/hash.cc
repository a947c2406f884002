// XXH3 has code for AVX2, which gives the same hashes. These names compile it beside the default.
#if defined(__x86_64__)
#include <immintrin.h>
#define XXH_X86DISPATCH
#define XXH_DISPATCH_AVX2 1
#define XXH_TARGET_AVX2 __attribute__((target("avx2")))
#endif

#include "hash.h"

namespace recordgate {
namespace {

#if defined(__x86_64__)
XXH_TARGET_AVX2 XXH128_hash_t with_avx2(Bytes data) {
#if XXH_VERSION_NUMBER < 802  // Older pyarrows have xxHash 0.8.0, which takes one stripe a call.
  constexpr auto accumulate = XXH3_accumulate_512_avx2;
#else
  constexpr auto accumulate = XXH3_accumulate_avx2;
#endif
  return XXH3_hashLong_128b_internal(data.data(), data.size(), XXH3_kSecret, sizeof XXH3_kSecret,
                                     accumulate, XXH3_scrambleAcc_avx2);
}
#endif

}  // namespace

XXH128_hash_t hash_long(Bytes data) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return with_avx2(data);
#endif
  return XXH3_128bits(data.data(), data.size());
}

}  // namespace recordgate
