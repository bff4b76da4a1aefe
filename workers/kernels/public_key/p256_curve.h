#pragma once

#include <span>

#include "workers/kernels/public_key/p256_field.h"

namespace rbc::kernels::p256 {

/// An affine point. No point of the curve has y = 0, so that stands for infinity.
struct Point {
  Element x;
  Element y;

  [[nodiscard]] bool is_infinity() const { return y.is_zero(); }
};

/// Requires a SEC 1 encoding of a point on the curve.
Point decode(ByteView public_key);

/// What a bit of the seed adds to its public key, 2^i G, or the negative of that.
const Point& bit_point(int bit, bool negative);

/// Adds each term to the sum at its place, with one inversion for all. A sum may be infinity, or
/// equal or opposite to its term; a term may not be infinity.
void add_each(std::span<Point> sums, std::span<const Point* const> terms);

/// `point` less the public key of `seed`.
Point subtract_public_key(const Point& point, const Seed& seed);

}  // namespace rbc::kernels::p256
