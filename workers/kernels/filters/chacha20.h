#pragma once

#include "workers/kernels/filters/word.h"

namespace rbc::kernels {

/// Compares the first word of the key stream; what does not reach it is dead code.
struct ChaCha20 {
  using Word = std::uint32_t;
  static constexpr bool kBigEndian = false;
  static constexpr Word kFirstConstant = 0x61707865;

  Word iv[4];
  /// Word 0 of the state after the last round.
  Word expected;

  template <class L>
  RBC_INLINE L residue(const L (&seed)[8]) const {
    L x[16] = {splat<L>(kFirstConstant), splat<L>(0x3320646eU), splat<L>(0x79622d32U),
               splat<L>(0x6b206574U)};
    unroll<0, 8>([&](auto i) { x[4 + i] = seed[i]; });
    unroll<0, 4>([&](auto i) { x[12 + i] = splat<L>(iv[i]); });
    RBC_UNROLL_ON_GPU
    for (int pair = 0; pair < 9; ++pair) double_round(x);
    double_round(x);
    return x[0] ^ expected;
  }

 private:
  template <class L>
  static RBC_INLINE void double_round(L (&x)[16]) {
    unroll<0, 4>([&](auto i) { quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]); });
    unroll<0, 4>([&](auto i) {
      quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
    });
  }

  template <class L>
  static RBC_INLINE void quarter_round(L& a, L& b, L& c, L& d) {
    a = a + b;
    d = rotl<16>(d ^ a);
    c = c + d;
    b = rotl<12>(b ^ c);
    a = a + b;
    d = rotl<8>(d ^ a);
    c = c + d;
    b = rotl<7>(b ^ c);
  }
};

}  // namespace rbc::kernels
