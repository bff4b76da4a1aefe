#pragma once

#include "workers/kernels/bitsliced/aes_words.h"
#include "workers/kernels/bitsliced/keccak.h"
#include "workers/kernels/bitsliced/sha1.h"
#include "workers/kernels/lanes/lanes.h"

namespace rbc::kernels::bitsliced {
namespace {

/// The engine whose plane is one vector register of the host.
template <int Bytes>
consteval Engine host_engine(const char* name) {
  using P = Lanes<std::uint32_t, Bytes>;
  using Words = WordParallelAes<P>;
  using Serial = BitSerialAes<P>;
  return {.name = name,
          .width = P::kWidth,
          .aes256 = search<P, Aes256, Serial::passes>,
          .sha1 = search<P, Sha1, Sha1Planes<P>::passes>,
          .keccak = search<P, Keccak, KeccakPlanes<P>::passes>,
          // An XOR does not care how the bits are arranged.
          .word_parallel = {Words::sub_bytes, Words::shift_rows, Words::mix_columns,
                            Serial::add_round_key},
          .bit_serial = {Serial::sub_bytes, Serial::shift_rows, Serial::mix_columns,
                         Serial::add_round_key},
          .transpose = Words::transpose};
}

}  // namespace
}  // namespace rbc::kernels::bitsliced
