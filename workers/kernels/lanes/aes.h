#pragma once

#if defined(__AES__)
#include <wmmintrin.h>
#endif

#include "workers/kernels/filters/aes256.h"
#include "workers/kernels/lanes/transpose.h"

// AES-256 through AES instructions. The key schedule costs more than the cipher if it is done a
// block at a time, so it stays one candidate to a word, and each round key is transposed to blocks.
namespace rbc::kernels {
namespace {

/// An AES round on each 16 bytes; the Last has no MixColumns.
template <bool Last, class V>
RBC_INLINE V aes_round(V state, V key) {
  if constexpr (sizeof(V) == 16) {
#if defined(__ARM_NEON)
    const uint8x16_t shifted = vaeseq_u8(uint8x16_t(state), uint8x16_t{});
    return V(Last ? shifted : vaesmcq_u8(shifted)) ^ key;
#else
    return V(Last ? _mm_aesenclast_si128(__m128i(state), __m128i(key))
                  : _mm_aesenc_si128(__m128i(state), __m128i(key)));
#endif
#if defined(__VAES__)
  } else if constexpr (sizeof(V) == 32) {
    return V(Last ? _mm256_aesenclast_epi128(__m256i(state), __m256i(key))
                  : _mm256_aesenc_epi128(__m256i(state), __m256i(key)));
  } else if constexpr (sizeof(V) == 64) {
    return V(Last ? _mm512_aesenclast_epi128(__m512i(state), __m512i(key))
                  : _mm512_aesenc_epi128(__m512i(state), __m512i(key)));
#endif
  } else {
    using Block = Vector<std::uint32_t, 16>;
    for (std::size_t i = 0; i < sizeof(V) / 16; ++i) {
      Block& block = reinterpret_cast<Block*>(&state)[i];
      block = aes_round<Last>(block, reinterpret_cast<Block*>(&key)[i]);
    }
    return state;
  }
}

/// Undoes ShiftRows in advance, which would mix four candidates, and turns each word by Turn bytes.
template <int Turn>
constexpr int unshifted_byte(int i) {
  return (i / 4 + 4 - i % 4) % 4 * 4 + (i + Turn) % 4;
}

/// Encrypts under one register of keys.
///
/// Word 3 of round key r is that of round key r - 8 plus the output of the S-box, and the other
/// words are sums of words of round keys r and r - 2. Working from word 3 down, only a shuffle and
/// the S-box lie between one round key and the next.
template <class V>
class AesPipeline {
 public:
  template <class Seed>
  RBC_INLINE void start(const Aes256& filter, Seed seed) {
    unroll<0, 8>([&](auto i) { keys_[i / 4][i % 4] = seed(i); });
    V words[4];
    unroll<0, 4>([&](auto i) { words[i] = keys_[0][i] ^ filter.plaintext[i]; });
    to_blocks(words, blocks_);
  }

  template <int Round>
  RBC_INLINE void round() {
    if constexpr (Round >= 2) expand<Round>();
    V keys[4];
    to_blocks(keys_[Round], keys);
    unroll<0, 4>([&](auto i) { blocks_[i] = aes_round<false>(blocks_[i], keys[i]); });
  }

  /// The last column of each ciphertext.
  RBC_INLINE V finish() {
    expand<Aes256::kRounds>();
    unroll<0, 4>([&](auto i) { blocks_[i] = aes_round<true>(blocks_[i], V{}); });
    return keys_[Aes256::kRounds][3] ^
           interleave<std::uint64_t, 1>(interleave<std::uint32_t, 1>(blocks_[0], blocks_[1]),
                                        interleave<std::uint32_t, 1>(blocks_[2], blocks_[3]));
  }

 private:
  template <int Round>
  RBC_INLINE void expand() {
    const V(&old)[4] = keys_[Round - 2];
    V(&key)[4] = keys_[Round];
    V sum = old[0] ^ old[1] ^ old[2] ^ old[3];
    if constexpr (Round >= 8) sum = keys_[Round - 8][3];
    if constexpr (Round % 2 == 0) sum ^= 1U << (Round / 2 - 1);
    key[3] =
        aes_round<true>(shuffle_bytes<unshifted_byte<1 - Round % 2>>(keys_[Round - 1][3]), sum);
    unroll<0, 3>([&](auto i) { key[2 - i] = key[3 - i] ^ old[3 - i]; });
  }

  V keys_[Aes256::kRounds + 1][4];
  V blocks_[4];
};

/// The residue of Aes256 for sieve().
struct ByAesInstructions {
  template <class L>
  static RBC_INLINE L residue(const Aes256& filter, const L (&seed)[8]) {
    AesPipeline<typename L::V> pipelines[L::kRegisters];
    unroll<0, L::kRegisters>(
        [&](auto r) { pipelines[r].start(filter, [&](int word) { return seed[word].v[r]; }); });
    unroll<1, Aes256::kRounds>([&](auto round) {
      unroll<0, L::kRegisters>([&](auto r) { pipelines[r].template round<round>(); });
    });
    L column;
    unroll<0, L::kRegisters>([&](auto r) { column.v[r] = pipelines[r].finish(); });
    return column ^ filter.expected;
  }
};

}  // namespace
}  // namespace rbc::kernels
