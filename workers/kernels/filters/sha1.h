#pragma once

#include "workers/kernels/filters/word.h"

namespace rbc::kernels {

/// SHA-1 of the seed and a salt. Where they fit one block, the last four rounds only move the word
/// that is compared.
struct Sha1 {
  using Word = std::uint32_t;
  static constexpr bool kBigEndian = true;
  static constexpr int kRounds = 80;
  static constexpr int kMostBlocks = 5;

  Word initial[5];
  /// Each round's constant plus its schedule word, unless that depends on the seed.
  Word addends[kMostBlocks][kRounds];
  /// What words 8 to 15 of the first block give to its schedule words 16 to 31.
  Word fixed_terms[16];
  int later_blocks;
  /// With one block, the output of round 75; with more, word 0 of the digest.
  Word expected;

  /// Whether schedule word t of the first block depends on the seed.
  static RBC_INLINE constexpr bool varies(int t) { return t < 8 || t >= 16; }

  template <bool Chained = true, class L>
  RBC_INLINE L residue(const L (&seed)[8]) const {
    L w[16];
    return residue_of_schedule<L, Chained>([&](auto t)
                                               RBC_INLINED { return schedule<t>(seed, w); });
  }

  /// `word(Step<t>)` gives the schedule words that vary, in turn.
  template <class L, bool Chained = true, class Schedule>
  RBC_INLINE L residue_of_schedule(Schedule word) const {
    L state[5];
    unroll<0, 5>([&](auto i) { state[i] = splat<L>(initial[i]); });
    const auto first_block = [&](auto t) RBC_INLINED {
      if constexpr (varies(t)) {
        round<t>(state, word(t) + addends[0][t / 20 * 20]);
      } else {
        round<t>(state, addends[0][t]);
      }
    };
    unroll<0, 76>(first_block);
    if (!Chained || later_blocks == 0) return state[4] ^ expected;

    unroll<76, kRounds>(first_block);
    L chain[5];
    unroll<0, 5>([&](auto i) { chain[i] = state[i] = state[i] + initial[i]; });
    for (int block = 1; block <= later_blocks; ++block) {
      unroll<0, 4>([&](auto stage) {
        constexpr int kFirst = 20 * stage;
        for (int t = kFirst; t < kFirst + 20; t += 5) {
          unroll<0, 5>([&](auto i) { round<kFirst + i>(state, addends[block][t + i]); });
        }
      });
      unroll<0, 5>([&](auto i) { chain[i] = state[i] = state[i] + chain[i]; });
    }
    return state[0] ^ expected;
  }

  /// Schedule word T, which varies. `w` keeps the last sixteen between calls.
  template <int T, class L>
  RBC_INLINE L schedule(const L (&seed)[8], L (&w)[16]) const {
    if constexpr (T < 8) {
      w[T] = seed[T];
    } else if constexpr (T < 32) {
      L sum = splat<L>(fixed_terms[T - 16]);
      if constexpr (varies(T - 16)) sum = sum ^ w[T % 16];
      if constexpr (varies(T - 14)) sum = sum ^ w[(T - 14) % 16];
      if constexpr (varies(T - 8)) sum = sum ^ w[(T - 8) % 16];
      if constexpr (varies(T - 3)) sum = sum ^ w[(T - 3) % 16];
      w[T % 16] = rotl<1>(sum);
    } else {
      w[T % 16] = rotl<1>(xor3(w[(T - 8) % 16], w[(T - 14) % 16], w[T % 16]) ^ w[(T - 3) % 16]);
    }
    return w[T % 16];
  }

 private:
  template <int T, class L, class Addend>
  static RBC_INLINE void round(L (&state)[5], const Addend& addend) {
    const L& a = state[(80 - T) % 5];
    L& b = state[(81 - T) % 5];
    const L& c = state[(82 - T) % 5];
    const L& d = state[(83 - T) % 5];
    L& e = state[(84 - T) % 5];
    const L mixed = T < 20 ? choose(b, c, d) : T / 20 == 2 ? majority(b, c, d) : xor3(b, c, d);
    e = e + addend + mixed + rotl<5>(a);
    b = rotl<30>(b);
  }
};

}  // namespace rbc::kernels
