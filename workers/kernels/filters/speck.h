#pragma once

#include "workers/kernels/filters/word.h"

namespace rbc::kernels {

/// Speck128/256. The y that enters the last round follows from the response without the key.
struct Speck {
  using Word = std::uint64_t;
  static constexpr bool kBigEndian = false;
  static constexpr int kRounds = 34;

  Word plaintext_x;
  Word plaintext_y;
  /// y before the last round.
  Word expected;

  template <class L>
  RBC_INLINE L residue(const L (&seed)[4]) const {
    L key = seed[0];
    L schedule[3] = {seed[1], seed[2], seed[3]};
    L x = splat<L>(plaintext_x);
    L y = splat<L>(plaintext_y);
    unroll<0, kRounds - 1>([&](auto i) {
      round(x, y, key);
      round(schedule[i % 3], key, static_cast<Word>(i));
    });
    return y ^ expected;
  }

 private:
  template <class L, class Key>
  static RBC_INLINE void round(L& x, L& y, const Key& key) {
    x = (rotr<8>(x) + y) ^ key;
    y = rotl<3>(y) ^ x;
  }
};

}  // namespace rbc::kernels
