#pragma once

#include <cstdint>

#include "workers/kernels/filters/word.h"
#include "workers/kernels/lanes/sieve.h"

namespace rbc::kernels {

/// The first few coefficients of a Saber public key, as tests on a candidate's noise.
///
/// The noise is the SHAKE128 of the seed, and each coefficient of the secret is the number of ones
/// in one run of its bits less that in the next. With the matrix fixed, a coefficient of the key is
/// therefore a weighted sum of those bits, rounded from 13 bits to 10.
struct SaberFilter {
  using Word = std::uint64_t;
  static constexpr bool kBigEndian = false;

  static constexpr int kRateWords = 21;
  static constexpr int kMostWords = 96;
  /// The first leaves one candidate in 1,024, and only then are the others worked out.
  static constexpr int kCoefficients = 4;
  /// The bits of a sum that rounding keeps.
  static constexpr Word kKeptBits = 0x1ff8;

  struct Coefficient {
    /// The noise is counted in pairs of bits, which never straddle two coefficients of the secret.
    /// Each 16 bits of a word of counts, shifted down by 2t, are multiplied by the same 16 bits of
    /// weights[word][t]. The weights make up for the higher pairs, which are not masked off.
    Word weights[kMostWords][8];
    /// Makes the kept bits of the right sum zero.
    std::uint16_t offset;
  };

  int noise_words;
  /// The bits that count against their coefficient. Inverting them changes a sum by a constant.
  Word negative[kMostWords];
  Coefficient coefficients[kCoefficients];
};

/// Starts SHAKE128 on 32 bytes. The output follows each permutation.
template <class L>
RBC_INLINE void absorb_seed(const L (&seed)[4], L (&state)[25]) {
  unroll<0, 25>([&](auto i) { state[i] = L{}; });
  unroll<0, 4>([&](auto i) { state[i] = seed[i]; });
  state[4] = splat<L>(SaberFilter::Word{0x1f});
  state[SaberFilter::kRateWords - 1] = splat<L>(SaberFilter::Word{1} << 63);
}

// One file each. Reading one is safe on any CPU; running it is not.
extern const Sieve kSaberBaseline;
extern const Sieve kSaberAvx2;
extern const Sieve kSaberAvx512;

}  // namespace rbc::kernels
