#pragma once

#include <cstdint>

#include "protocol/space/seed.h"

// The boundary between the host and whatever computes on planes. Only plain data and function
// pointers cross it.
namespace rbc::kernels::bitsliced {

/// The most seeds that a processing element (PE) tries from one starting combination.
inline constexpr int kMostSteps = 256;
/// The most words in a plane.
inline constexpr int kMostWidth = 16;

/// What the batches of one part share.
struct Task {
  /// Each bit of the reference seed, and the position that flips it.
  std::uint8_t reference[kSeedBits];
  std::uint8_t position[kSeedBits];
  /// The scheme's filter; see filters/filter.h.
  const void* filter;
};

/// One run of all PEs, each through consecutive indices of a shell. Planes lie one after another.
struct Batch {
  int shell;
  int steps;
  /// In: a plane for each position, set in the PEs whose starting combination has it. Used up.
  alignas(64) std::uint32_t flips[kSeedBits * kMostWidth];
  /// Out: a plane for each step, set in the PEs whose seed passed.
  alignas(64) std::uint32_t passes[kMostSteps * kMostWidth];
};

using Search = void (*)(const Task& task, Batch& batch);

/// The parts of an AES round, in order.
enum AesPart { kSubBytes, kShiftRows, kMixColumns, kAddRoundKey, kAesParts };

/// One AES block for each PE, as 16 groups of 8 planes.
/// - Bit-serial: plane b of group g is bit b of byte g of every block.
/// - Word-parallel: word w of plane p of groups 4c to 4c + 3 is column c of block 32 w + p.
struct AesBlocks {
  alignas(64) std::uint32_t words[128 * kMostWidth];
  /// Where each group lies, so that moving a byte moves no plane.
  std::uint8_t place[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
};

/// Only AddRoundKey reads `key`, which is in the same form as `blocks`.
using AesStep = void (*)(AesBlocks& blocks, const AesBlocks& key);

/// The searches on one kind of plane.
struct Engine {
  const char* name;
  /// Words in a plane: it has 32 PEs for each.
  int width;
  Search aes256;
  Search sha1;
  Search keccak;

  // For variant selection. Indexed by AesPart.
  AesStep word_parallel[kAesParts];
  AesStep bit_serial[kAesParts];
  /// From either form to the other.
  void (*transpose)(AesBlocks& blocks);
};

// One file each. Reading one is safe on any CPU; running it is not.
extern const Engine kBaselineEngine;
extern const Engine kAvx2Engine;
extern const Engine kAvx512Engine;

}  // namespace rbc::kernels::bitsliced
