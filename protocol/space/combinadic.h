#pragma once

#include <cstdint>
#include <span>

#include "protocol/space/range.h"

// Within shell d, the positions c1 < ... < cd have the index C(c1,1) + ... + C(cd,d). In this
// colexicographic order the indices below C(m,d) are exactly the patterns inside the first m
// positions, whatever the number of bits.
namespace rbc {

/// C(n, k) for n in 0..256, or kSaturated where it does not fit. Zero if k is not in 0..n.
Index binomial(int n, int k);

/// The number of seeds in shells 0..max_distance over `bits` bits, saturating.
Index ball_size(int bits, int max_distance);

/// The index of strictly ascending positions, saturating.
Index rank(std::span<const std::uint8_t> positions);

/// Writes the ascending positions of `index` in shell `positions.size()`.
/// Requires index < binomial(256, positions.size()).
void unrank(Index index, std::span<std::uint8_t> positions);

}  // namespace rbc
