#pragma once

#include "workers/kernels/bitsliced/elements.h"
#include "workers/kernels/filters/keccak.h"

namespace rbc::kernels::bitsliced {
namespace {

/// Keccak-f[1600] on 1600 planes. They overflow the first-level cache, so a round passes over them
/// once, a slice at a time, and leaves behind the column parities that the next round needs.
template <Plane P>
class KeccakPlanes {
 public:
  static P passes(const Keccak& filter, const Elements<P>& elements) {
    KeccakPlanes sponge;
    return sponge.run(filter, elements);
  }

 private:
  static constexpr int kRounds = 24;
  static constexpr int kRotations[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                         25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
  /// One cache line more than a word, or the planes of a slice would all share a cache set.
  static constexpr int kStride = 64 + (64 + sizeof(P) - 1) / sizeof(P);

  struct State {
    /// Bit z of word (x, y) is at [x + 5 y][z].
    P bits[25][kStride];
    /// What theta adds to each column.
    P theta[5][kStride];
  };

  P run(const Keccak& filter, const Elements<P>& elements) {
    State& state = states_[0];
    for (int i = 0; i < kSeedBits; ++i) state.bits[i / 64][i % 64] = elements.seed_bit(i);
    for (int word = kSeedBits / 64; word < 25; ++word) {
      const std::uint64_t value = filter.blocks[0][word];
      for (int z = 0; z < 64; ++z) state.bits[word][z] = broadcast<P>(value >> z);
    }
    for (int block = 1; block <= filter.later_blocks; ++block) {
      permute(kRounds);
      for (int i = 0; i < 1600; ++i) {
        P& bit = state.bits[i / 64][i % 64];
        bit = bit ^ broadcast<P>(filter.blocks[block][i / 64] >> (i % 64));
      }
    }
    // Of the last round, only the compared bits are worked out.
    permute(kRounds - 1);
    const State& last = states_[1];
    return equal_to<P>(filter.expected ^ keccak_constant(kRounds - 1), [&](int z) {
      return xor_andnot(moved<0, 0>(last, z), moved<1, 0>(last, z), moved<2, 0>(last, z));
    });
  }

  /// Leaves the result in states_[rounds % 2].
  void permute(int rounds) {
    State& state = states_[0];
    for (int x = 0; x < 5; ++x) {
      for (int z = 0; z < 64; ++z) {
        const auto bit = [&](int y) { return state.bits[x + 5 * y][z]; };
        state.theta[x][z] = xor3(xor3(bit(0), bit(1), bit(2)), bit(3), bit(4));
      }
    }
    parities_to_theta(state);
    for (int i = 0; i < rounds; ++i) round(states_[i % 2], states_[1 - i % 2], keccak_constant(i));
  }

  static RBC_INLINE void parities_to_theta(State& state) {
    P before[5];
    unroll<0, 5>([&](auto x) { before[x] = state.theta[x][63]; });
    for (int z = 0; z < 64; ++z) {
      P parity[5];
      unroll<0, 5>([&](auto x) { parity[x] = state.theta[x][z]; });
      unroll<0, 5>([&](auto x) { state.theta[x][z] = parity[(x + 4) % 5] ^ before[(x + 1) % 5]; });
      unroll<0, 5>([&](auto x) { before[x] = parity[x]; });
    }
  }

  /// Bit (X, Y, z) after theta, rho and pi.
  template <int X, int Y>
  static RBC_INLINE P moved(const State& in, int z) {
    constexpr int kColumn = (X + 3 * Y) % 5;
    constexpr int kFrom = kColumn + 5 * X;
    const unsigned from = (z - kRotations[kFrom]) & 63;
    return in.bits[kFrom][from] ^ in.theta[kColumn][from];
  }

  __attribute__((noinline, flatten)) static void round(const State& in, State& out,
                                                       std::uint64_t constant) {
    for (int z = 0; z < 64; ++z) {
      P parity[5] = {};
      unroll<0, 5>([&](auto y) {
        P row[5];
        unroll<0, 5>([&](auto x) { row[x] = moved<x, y>(in, z); });
        unroll<0, 5>([&](auto x) {
          P bit = xor_andnot(row[x], row[(x + 1) % 5], row[(x + 2) % 5]);
          if constexpr (x + y == 0) bit = bit ^ broadcast<P>(constant >> z);
          out.bits[x + 5 * y][z] = bit;
          parity[x] = parity[x] ^ bit;
        });
      });
      unroll<0, 5>([&](auto x) { out.theta[x][z] = parity[x]; });
    }
    parities_to_theta(out);
  }

  State states_[2];
};

}  // namespace
}  // namespace rbc::kernels::bitsliced
