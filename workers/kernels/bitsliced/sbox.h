#pragma once

#include "workers/kernels/bitsliced/linear_map.h"

// The AES S-box as a Boolean circuit, which the compiler works out from tower-field arithmetic.
//
// GF(2^2n) is built on GF(2^n) with the normal basis {Y, Y'}: the two roots of y^2 + y + norm, so
// that Y + Y' = 1 and Y Y' = norm. The high half of an element goes with Y, and 1 is all ones. Then
//   (a Y + b Y')(c Y + d Y') = (a c + e) Y + (b d + e) Y',  where e = norm (a + b)(c + d);
//   1 / (a Y + b Y') = (b Y + a Y') / (a b + norm (a + b)^2).
namespace rbc::kernels::bitsliced {
namespace {

/// The norm that extends the field of `bits` bits. These and kAesRoot are, of all that are valid,
/// a choice with the fewest XOR gates.
constexpr unsigned norm(int bits) { return bits == 4 ? 2 : 1; }
/// A root of the AES polynomial in the tower.
inline constexpr unsigned kAesRoot = 0x56;

constexpr unsigned tower_product(unsigned x, unsigned y, int bits) {
  if (bits == 1) return x & y;
  const int half = bits / 2;
  const unsigned a = x >> half, b = x % (1U << half), c = y >> half, d = y % (1U << half);
  const unsigned e = tower_product(norm(half), tower_product(a ^ b, c ^ d, half), half);
  return (tower_product(a, c, half) ^ e) << half | (tower_product(b, d, half) ^ e);
}

template <int N>
constexpr auto kTimesNorm = linear_map<N>([](unsigned x) { return tower_product(norm(N), x, N); });

template <int N>
constexpr auto kSquareTimesNorm = linear_map<N>([](unsigned x) {
  return tower_product(norm(N), tower_product(x, x, N), N);
});

/// The isomorphism between the field of AES and the tower, both ways.
struct Isomorphism {
  unsigned to_tower[256] = {};
  unsigned to_aes[256] = {};

  consteval Isomorphism() {
    unsigned power = 0xff;
    for (unsigned top = 1; top < 256; top *= 2, power = tower_product(power, kAesRoot, 8)) {
      for (unsigned x = 0; x < top; ++x) to_tower[top + x] = power ^ to_tower[x];
    }
    for (unsigned x = 0; x < 256; ++x) to_aes[to_tower[x]] = x;
  }
};
inline constexpr Isomorphism kIsomorphism;

inline constexpr auto kIntoTower =
    linear_map<8>([](unsigned x) { return kIsomorphism.to_tower[x]; });

/// Includes the linear part of the S-box's affine map.
inline constexpr auto kOutOfTower = linear_map<8>([](unsigned x) {
  const unsigned byte = kIsomorphism.to_aes[x];
  const unsigned spread = byte ^ byte << 1 ^ byte << 2 ^ byte << 3 ^ byte << 4;
  return (spread ^ spread >> 8) & 0xff;
});

template <Plane P, int N>
struct Halves {
  Bits<P, N / 2> high;
  Bits<P, N / 2> low;
};

template <Plane P, int N>
RBC_INLINE Halves<P, N> split(const Bits<P, N>& x) {
  Halves<P, N> halves;
  unroll<0, N / 2>([&](auto i) {
    halves.high.bit[i] = x.bit[N / 2 + i];
    halves.low.bit[i] = x.bit[i];
  });
  return halves;
}

template <Plane P, int N>
RBC_INLINE Bits<P, 2 * N> join(const Bits<P, N>& high, const Bits<P, N>& low) {
  Bits<P, 2 * N> x;
  unroll<0, N>([&](auto i) {
    x.bit[N + i] = high.bit[i];
    x.bit[i] = low.bit[i];
  });
  return x;
}

template <Plane P, int N>
RBC_INLINE Bits<P, N> multiply(const Bits<P, N>& x, const Bits<P, N>& y) {
  if constexpr (N == 1) {
    return {{x.bit[0] & y.bit[0]}};
  } else {
    const auto [a, b] = split(x);
    const auto [c, d] = split(y);
    const auto e = apply<kTimesNorm<N / 2>>(multiply(a ^ b, c ^ d));
    return join(multiply(a, c) ^ e, multiply(b, d) ^ e);
  }
}

/// Zero stays zero, as AES wants.
template <Plane P, int N>
RBC_INLINE Bits<P, N> invert(const Bits<P, N>& x) {
  const auto [a, b] = split(x);
  if constexpr (N == 2) {
    return join(b, a);
  } else {
    const auto factor = invert(multiply(a, b) ^ apply<kSquareTimesNorm<N / 2>>(a ^ b));
    return join(multiply(factor, b), multiply(factor, a));
  }
}

template <Plane P>
RBC_INLINE Bits<P, 8> substitute(const Bits<P, 8>& byte) {
  Bits<P, 8> out = apply<kOutOfTower>(invert(apply<kIntoTower>(byte)));
  unroll<0, 8>([&](auto i) {
    if constexpr ((0x63 >> i & 1) != 0) out.bit[i] = ~out.bit[i];
  });
  return out;
}

}  // namespace
}  // namespace rbc::kernels::bitsliced
