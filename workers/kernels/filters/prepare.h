#pragma once

#include <cassert>
#include <cstddef>

#include "workers/kernels/filters/filter.h"

// How each filter is worked out from a valid target.
namespace rbc::kernels {

/// Word `index` of `bytes`, in the byte order of filter F.
template <class F>
typename F::Word word_at(ByteView bytes, std::size_t index) {
  using Word = typename F::Word;
  assert((index + 1) * sizeof(Word) <= bytes.size());
  Word word = 0;
  for (std::size_t i = 0; i < sizeof(Word); ++i) {
    word = word << 8 | bytes[index * sizeof(Word) + (F::kBigEndian ? i : sizeof(Word) - 1 - i)];
  }
  return word;
}

Aes256 prepare_aes256(const Target& target);
ChaCha20 prepare_chacha20(const Target& target);
Speck prepare_speck(const Target& target);

Md5 prepare_md5(const Target& target);
Sha1 prepare_sha1(const Target& target);
/// The length of the response tells SHA-224 from SHA-256, and SHA-384 from SHA-512.
Sha256 prepare_sha256(const Target& target);
Sha512 prepare_sha512(const Target& target);

}  // namespace rbc::kernels
