#pragma once

#include <cstdint>

#include "protocol/space/range.h"
#include "protocol/space/seed.h"

// What the host and a kernel exchange. A launch lays the candidates of its ranges end to end, and
// a candidate's place in that row is its offset.
namespace rbc::cuda {

using Offset = std::uint32_t;

/// Leaves room for a grid that is rounded up past the last candidate.
inline constexpr Offset kMostCandidates = Offset{1} << 30;
inline constexpr int kMostRanges = 4096;
inline constexpr int kMostBlockThreads = 512;
inline constexpr int kWarpThreads = 32;

/// 128 bits of a seed, which a GPU loads at once. The bytes are in the order of the filter's words.
struct alignas(16) HalfSeed {
  std::uint32_t words[4];
};

/// Entry p flips every position below p, so two entries flip any run of positions.
struct FlipPrefixes {
  /// The step after the end of a shell reads a few entries too far.
  static constexpr int kEntries = kSeedBits + 6;
  HalfSeed halves[2][kEntries];
};

/// A range that is not empty. It ends at the offset where the next one starts.
struct Span {
  Index begin;
  Offset offset;
  int shell;
};

/// A filter passes one wrong seed in 2^32, so a working GPU never comes near the capacity.
struct Results {
  static constexpr int kCapacity = 254;
  /// Summed over the threads, so that a launch which did not run cannot look like a miss.
  std::uint32_t tried;
  std::uint32_t pass_count;
  Offset passes[kCapacity];
};

/// One copy takes this to the GPU, as far as it is used, and one brings `results` back.
struct Exchange {
  Results results;
  FlipPrefixes flips;
  /// The last one used only holds the end of the one before.
  Span spans[kMostRanges + 1];
};

/// Made once for each GPU.
struct Tables {
  /// binomials[k][n] is C(n, k), saturating.
  Index binomials[kSeedBits + 1][kSeedBits];
  std::uint32_t aes[256];
};

struct Grid {
  int blocks = 0;
  /// A multiple of kWarpThreads, up to kMostBlockThreads.
  int block_threads = 0;
};

/// The second parameter of a kernel; the first is its filter.
struct Arguments {
  HalfSeed reference[2];
  const Tables* tables;
  Results* results;
  const FlipPrefixes* flips;
  const Span* spans;
  int span_count;
  Offset candidates;
  /// Thread t takes the offsets from t * per_thread on.
  Offset per_thread;
};

}  // namespace rbc::cuda
