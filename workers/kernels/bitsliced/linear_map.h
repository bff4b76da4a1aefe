#pragma once

#include "workers/kernels/bitsliced/plane.h"

namespace rbc::kernels::bitsliced {
namespace {

/// A value of N bits in every PE, lowest bit first.
template <Plane P, int N>
struct Bits {
  P bit[N];

  friend RBC_INLINE Bits operator^(const Bits& a, const Bits& b) {
    Bits sum;
    unroll<0, N>([&](auto i) { sum.bit[i] = a.bit[i] ^ b.bit[i]; });
    return sum;
  }
};

/// An invertible linear map on N bits, as XOR gates. Wires 0 to N - 1 are its inputs, and gate g
/// drives wire N + g.
template <int N>
struct LinearMap {
  int gates = 0;
  int operands[N * N][2] = {};
  int outputs[N] = {};
};

/// The circuit of `map`, a function on integers. It is built greedily: the next gate always joins
/// the pair of wires that the most outputs still need.
template <int N, class Map>
consteval LinearMap<N> linear_map(Map map) {
  // Bit i of needed_by[w] is set while output i lacks wire w.
  unsigned needed_by[N + N * N] = {};
  for (int i = 0; i < N; ++i) needed_by[i] = map(1U << i);
  LinearMap<N> circuit;
  for (;; ++circuit.gates) {
    int* pair = circuit.operands[circuit.gates];
    unsigned& served = needed_by[N + circuit.gates];
    for (int a = 0; a < N + circuit.gates; ++a) {
      for (int b = 0; b < a; ++b) {
        if (__builtin_popcount(needed_by[a] & needed_by[b]) <= __builtin_popcount(served)) continue;
        served = needed_by[a] & needed_by[b];
        pair[0] = a;
        pair[1] = b;
      }
    }
    if (served == 0) break;
    needed_by[pair[0]] ^= served;
    needed_by[pair[1]] ^= served;
  }
  for (int wire = 0; wire < N + circuit.gates; ++wire) {
    for (int i = 0; i < N; ++i) {
      if ((needed_by[wire] >> i & 1) != 0) circuit.outputs[i] = wire;
    }
  }
  return circuit;
}

template <const auto& Circuit, Plane P, int N>
RBC_INLINE Bits<P, N> apply(const Bits<P, N>& in) {
  P wires[N + Circuit.gates];
  unroll<0, N>([&](auto i) { wires[i] = in.bit[i]; });
  unroll<0, Circuit.gates>([&](auto gate) {
    wires[N + gate] = wires[Circuit.operands[gate][0]] ^ wires[Circuit.operands[gate][1]];
  });
  Bits<P, N> out;
  unroll<0, N>([&](auto i) { out.bit[i] = wires[Circuit.outputs[i]]; });
  return out;
}

}  // namespace
}  // namespace rbc::kernels::bitsliced
