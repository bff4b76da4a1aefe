#include "tests/workers/kernels/wide_lanes.h"
#include "workers/kernels/filters/prepare.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {
namespace {

/// Every bit of the seed reaches the two that it compares.
template <class W, bool BigEndian>
struct Quarter {
  using Word = W;
  static constexpr bool kBigEndian = BigEndian;

  template <class L, int Words>
  RBC_INLINE L residue(const L (&seed)[Words]) const {
    L sum{};
    for (const L& word : seed) {
      sum = sum + word;
      for (int turn = 0; turn < 4; ++turn) sum = (sum + rotl<5>(sum)) ^ rotl<17>(sum);
    }
    return sum & Word{3};
  }
};

template <class Word, bool BigEndian, int Bytes, int Count>
QuarterSieve quarter_sieve() {
  using F = Quarter<Word, BigEndian>;
  return {sieve<F, Bytes, Count>(), [](const Seed& seed) {
            Word words[kSeedBytes / sizeof(Word)];
            for (std::size_t i = 0; i < std::size(words); ++i) words[i] = word_at<F>(seed.bytes, i);
            return F{}.residue(words) == 0;
          }};
}

}  // namespace

std::vector<QuarterSieve> quarter_sieves() {
  return {
      quarter_sieve<std::uint32_t, false, 16, 3>(), quarter_sieve<std::uint64_t, true, 16, 1>(),
      quarter_sieve<std::uint32_t, true, 32, 1>(),  quarter_sieve<std::uint64_t, false, 32, 2>(),
      quarter_sieve<std::uint32_t, true, 64, 2>(),  quarter_sieve<std::uint64_t, true, 64, 1>()};
}

}  // namespace rbc::kernels
