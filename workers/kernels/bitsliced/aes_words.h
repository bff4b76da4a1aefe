#pragma once

#include "workers/kernels/bitsliced/aes.h"

namespace rbc::kernels::bitsliced {
namespace {

/// The parts of an AES round in word-parallel form, without AES instructions. L is a Lanes of
/// 32-bit words: these are the host's own operations, outside the Plane interface.
template <Plane L>
class WordParallelAes {
 public:
  static void sub_bytes(AesBlocks& blocks, const AesBlocks& /*key*/) {
    const std::uint32_t* entries = aes_table().entries;
    auto* bytes = reinterpret_cast<std::uint8_t*>(blocks.words);
#pragma GCC unroll 8
    for (unsigned i = 0; i < 128 * sizeof(L); ++i) bytes[i] = entries[bytes[i]] >> 8;
  }

  __attribute__((flatten)) static void shift_rows(AesBlocks& blocks, const AesBlocks& /*key*/) {
    const L odd_rows = splat<L>(0xff00ff00);
    const L high_rows = splat<L>(0xffff0000);
    for (int group = 0; group < 4; ++group) {
      std::uint32_t* words[4];
      unroll<0, 4>([&](auto c) { words[c] = words_of<L>(blocks, 32 * c + 8 * group); });
      for (int at = 0; at < 8 * L::kWidth; at += L::kWidth) {
        L by_one[4];
        unroll<0, 4>([&](auto c) {
          by_one[c] = choose(odd_rows, L::load(words[(c + 1) % 4] + at), L::load(words[c] + at));
        });
        unroll<0, 4>([&](auto c) {
          choose(high_rows, by_one[(c + 2) % 4], by_one[c]).store(words[c] + at);
        });
      }
    }
  }

  static void mix_columns(AesBlocks& blocks, const AesBlocks& /*key*/) {
    for (int at = 0; at < 128 * L::kWidth; at += L::kWidth) {
      const L column = L::load(blocks.words + at);
      const L next = rotr<8>(column);
      const L pairs = column ^ next;
      const L top = pairs & 0x80808080;
      const L doubled = ((pairs ^ top) << 1) ^ ((top - (top >> 7)) & 0x1b1b1b1b);
      xor3(doubled, next, rotr<16>(pairs)).store(blocks.words + at);
    }
  }

  /// Transposes each square of 32 words of a column, which is its own inverse.
  __attribute__((flatten)) static void transpose(AesBlocks& blocks) {
    for (int column = 0; column < 4; ++column) {
      std::uint32_t* groups[4];
      unroll<0, 4>([&](auto g) { groups[g] = words_of<L>(blocks, 32 * column + 8 * g); });
      for (int at = 0; at < 8 * L::kWidth; at += L::kWidth) {
        exchange<4, 8>([&](int i) { return groups[i] + at; });
      }
      for (std::uint32_t* group : groups) {
        exchange<8, 1>([&](int i) { return group + i * L::kWidth; });
      }
    }
  }

 private:
  /// Transposes N rows of N fields, each `Field` bits wide, wherever such fields fill a word.
  template <int N, int Field, class Row>
  static RBC_INLINE void exchange(Row row) {
    L rows[N];
    unroll<0, N>([&](auto i) { rows[i] = L::load(row(i)); });
    unroll<0, __builtin_ctz(N)>([&](auto stage) {
      constexpr int kApart = 1 << stage;
      constexpr int kShift = kApart * Field;
      constexpr std::uint32_t kLowFields = 0xffffffff / ((1U << kShift) + 1);
      unroll<0, N>([&](auto i) {
        if constexpr ((i & kApart) == 0) {
          const L change = ((rows[i] >> kShift) ^ rows[i + kApart]) & kLowFields;
          rows[i] = rows[i] ^ (change << kShift);
          rows[i + kApart] = rows[i + kApart] ^ change;
        }
      });
    });
    unroll<0, N>([&](auto i) { rows[i].store(row(i)); });
  }
};

}  // namespace
}  // namespace rbc::kernels::bitsliced
