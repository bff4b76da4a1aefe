#pragma once

#include "workers/kernels/filters/word.h"

namespace rbc::kernels {

/// Entry x is the column (2s, s, s, 3s) for s = SubBytes(x), first byte lowest.
struct AesTable {
  std::uint32_t entries[256];
};
const AesTable& aes_table();

/// Compares the last column of the ciphertext. This is the form with table look-ups, on plain
/// words; lanes/aes.h has the one for AES instructions.
struct Aes256 {
  using Word = std::uint32_t;
  static constexpr bool kBigEndian = false;
  static constexpr int kRounds = 14;

  Word plaintext[4];
  Word expected;

  /// `table(word, Step<n>)` gives the AesTable entry of byte n of `word`, rotated left by n bytes.
  template <class Table>
  RBC_INLINE Word residue(const Word (&seed)[8], const Table& table) const {
    Word key[8];
    Word state[4];
    unroll<0, 8>([&](auto i) { key[i] = seed[i]; });
    unroll<0, 4>([&](auto i) { state[i] = plaintext[i] ^ key[i]; });
    unroll<1, kRounds>([&](auto round) {
      if constexpr (round >= 2) expand<round>(key, table);
      const Word in[4] = {state[0], state[1], state[2], state[3]};
      unroll<0, 4>([&](auto i) {
        state[i] = table(in[i], Step<0>{}) ^ table(in[(i + 1) % 4], Step<1>{}) ^
                   table(in[(i + 2) % 4], Step<2>{}) ^ table(in[(i + 3) % 4], Step<3>{}) ^
                   key[round % 2 * 4 + i];
      });
    });
    expand<kRounds>(key, table);
    return substitute(state[3], state[0], state[1], state[2], table) ^ key[3] ^ expected;
  }

 private:
  /// SubBytes of byte 0 of a, byte 1 of b, byte 2 of c and byte 3 of d.
  template <class Table>
  static RBC_INLINE Word substitute(Word a, Word b, Word c, Word d, const Table& table) {
    const Word low = choose<Word>(0x0000ff00, table(a, Step<0>{}), table(b, Step<1>{}));
    const Word high = choose<Word>(0xff000000, table(c, Step<2>{}), table(d, Step<3>{}));
    return rotr<8>(choose<Word>(0x00ffff00, low, high));
  }

  /// Replaces the key of round Round - 2 with that of Round.
  template <int Round, class Table>
  static RBC_INLINE void expand(Word (&key)[8], const Table& table) {
    constexpr int kFirst = Round % 2 * 4;
    const Word last = key[(kFirst + 7) % 8];
    Word carry = substitute(last, last, last, last, table);
    if constexpr (Round % 2 == 0) carry = rotr<8>(carry) ^ (1U << (Round / 2 - 1));
    unroll<kFirst, kFirst + 4>([&](auto i) { carry = key[i] ^= carry; });
  }
};

}  // namespace rbc::kernels
