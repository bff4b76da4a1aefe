#pragma once

#include "workers/kernels/filters/word.h"

namespace rbc::kernels {

/// MD5 of the seed and a salt. Where they fit one block, the last five steps are undone from the
/// response.
struct Md5 {
  using Word = std::uint32_t;
  static constexpr bool kBigEndian = false;
  static constexpr int kSteps = 64;
  static constexpr int kMostBlocks = 5;

  Word initial[4];
  /// Each step's constant plus its message word, unless that is a word of the seed.
  Word addends[kMostBlocks][kSteps];
  int later_blocks;
  /// With one block, the output of step 58 plus seed word 2; with more, word 0 of the digest.
  Word expected;

  static RBC_INLINE constexpr int word_of_step(int t) {
    return (t < 16 ? t : t < 32 ? 5 * t + 1 : t < 48 ? 3 * t + 5 : 7 * t) % 16;
  }

  template <bool Chained = true, class L>
  RBC_INLINE L residue(const L (&seed)[8]) const {
    L state[4];
    unroll<0, 4>([&](auto i) { state[i] = splat<L>(initial[i]); });
    const auto first_block = [&](auto t) RBC_INLINED {
      constexpr int kWord = word_of_step(t);
      if constexpr (kWord < 8) {
        step<t>(state, seed[kWord] + addends[0][t]);
      } else {
        step<t>(state, addends[0][t]);
      }
    };
    unroll<0, 59>(first_block);
    if (!Chained || later_blocks == 0) return (state[2] + seed[2]) ^ expected;

    unroll<59, kSteps>(first_block);
    L chain[4];
    unroll<0, 4>([&](auto i) { chain[i] = state[i] = state[i] + initial[i]; });
    for (int block = 1; block <= later_blocks; ++block) {
      unroll<0, 4>([&](auto round) {
        constexpr int kFirst = 16 * round;
        for (int t = kFirst; t < kFirst + 16; t += 4) {
          unroll<0, 4>([&](auto i) { step<kFirst + i>(state, addends[block][t + i]); });
        }
      });
      unroll<0, 4>([&](auto i) { chain[i] = state[i] = state[i] + chain[i]; });
    }
    return state[0] ^ expected;
  }

 private:
  template <int T, class L, class Addend>
  static RBC_INLINE void step(L (&state)[4], const Addend& addend) {
    constexpr int kRotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    L& a = state[(64 - T) % 4];
    const L& b = state[(65 - T) % 4];
    const L& c = state[(66 - T) % 4];
    const L& d = state[(67 - T) % 4];
    const L mixed = T < 16   ? choose(b, c, d)
                    : T < 32 ? choose(d, b, c)
                    : T < 48 ? xor3(d, c, b)
                             : xor_ornot(c, b, d);
    a = b + rotl<kRotations[T / 16][T % 4]>(a + addend + mixed);
  }
};

}  // namespace rbc::kernels
