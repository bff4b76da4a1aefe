#pragma once

#include <concepts>
#include <cstdint>

#include "workers/kernels/filters/word.h"

// The headers of this folder that compute on planes are compiled once for each instruction set.
// They have internal linkage and call no inline function of the standard library; see lanes/walk.h.
namespace rbc::kernels::bitsliced {

/// A plane holds one bit of every processing element (PE), and this is all that the searches ask of
/// the hardware. PE e is bit e mod 32 of word e div 32 of the kWidth words that are loaded or
/// stored. Hardware with gates of three inputs may also overload xor3, choose, majority and
/// xor_andnot of filters/word.h.
template <class P>
concept Plane = requires(const P a, const P b, std::uint32_t* words) {
  { P::kWidth } -> std::convertible_to<int>;
  { P::load(words) } -> std::same_as<P>;
  a.store(words);
  { a ^ b } -> std::same_as<P>;
  { a& b } -> std::same_as<P>;
  { a | b } -> std::same_as<P>;
  { ~a } -> std::same_as<P>;
  P{};  // Zero in every PE.
};

namespace {

/// The lowest bit of `value`, in every PE.
template <Plane P>
RBC_INLINE P broadcast(std::uint64_t value) {
  struct Levels {
    alignas(64) std::uint32_t words[2][P::kWidth] = {};

    consteval Levels() {
      for (std::uint32_t& word : words[1]) word = ~word;
    }
  };
  static constexpr Levels kLevels;
  return P::load(kLevels.words[value & 1]);
}

/// majority(), for a carry that arrives last.
template <Plane P>
RBC_INLINE P carry_out(const P& a, const P& b, const P& carry) {
  if constexpr (requires { P::template ternary<0>(a, b, carry); }) {
    return majority(a, b, carry);
  } else {
    return (a & b) | ((a ^ b) & carry);
  }
}

/// The associative compare: set in the PEs where bit(i) is bit i of `expected` for each i below 32.
template <Plane P, class Bit>
RBC_INLINE P equal_to(std::uint32_t expected, Bit bit) {
  P differs{};
  for (int i = 0; i < 32; ++i) differs = differs | (bit(i) ^ broadcast<P>(expected >> i));
  return ~differs;
}

}  // namespace
}  // namespace rbc::kernels::bitsliced
