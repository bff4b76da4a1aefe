#pragma once

#include "protocol/space/part.h"

namespace rbc::schemes {

/// The SEC 1 public key of the seed as a big-endian scalar, in the form of `target.response`:
/// compressed if that has 33 bytes, hybrid if it starts with 06 or 07, and else uncompressed.
/// The scalar is taken modulo the group order, so zero and the order itself have no key.
Bytes p256(const Seed& seed, const Target& target);

/// Throws std::invalid_argument unless the response is a SEC 1 encoding of a point on the curve.
void check_p256_point(ByteView response);

}  // namespace rbc::schemes
