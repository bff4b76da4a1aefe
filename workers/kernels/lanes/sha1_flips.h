#pragma once

#include <cstdint>

#include "protocol/space/seed.h"
#include "workers/kernels/filters/sha1.h"

namespace rbc::kernels {

/// SHA-1's schedule is linear, so flipping a bit of the seed flips the same bits of the schedule
/// whatever the seed and the salt. These are those bits, laid out in two ways.
struct Sha1Flips {
  static constexpr int kGroup = 16;

  alignas(64) std::uint32_t of_bit[kSeedBits][Sha1::kRounds];
  /// Word t for bit b is at [b / kGroup][t][b % kGroup].
  alignas(64) std::uint32_t side_by_side[kSeedBits / kGroup][Sha1::kRounds][kGroup];
};

const Sha1Flips& sha1_flips();

}  // namespace rbc::kernels
