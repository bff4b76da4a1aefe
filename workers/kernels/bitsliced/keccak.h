#pragma once

#include "workers/kernels/bitsliced/elements.h"
#include "workers/kernels/filters/keccak.h"

namespace rbc::kernels::bitsliced {
namespace {

/// Keccak-f[1600] on 1600 planes. They overflow the first-level cache, so a round passes over them
/// once, two slices at a time, and works out the theta of the next round on its way. Rho and pi
/// only decide which planes are read.
template <Plane P>
class KeccakPlanes {
 public:
  static P passes(const Keccak& filter, const Elements<P>& elements) {
    KeccakPlanes sponge;
    return sponge.run(filter, elements);
  }

 private:
  static constexpr int kRounds = 24;
  /// One cache line more than a word, or the planes of a slice would all share a cache set.
  static constexpr int kStride = 64 + (64 + sizeof(P) - 1) / sizeof(P);

  /// A plane for each x and z. Slice 64 repeats slice 0, so that no pair of slices wraps around.
  struct Layer {
    P bits[5][kStride];

    [[nodiscard]] RBC_INLINE const P* at_offset(std::size_t bytes) const {
      return reinterpret_cast<const P*>(reinterpret_cast<const char*>(bits) + bytes);
    }
  };

  struct State {
    Layer layers[5];
    /// What theta adds to each of the layers.
    Layer theta;

    RBC_INLINE P& bit(int word, int z) { return layers[word / 5].bits[word % 5][z]; }
  };

  /// Rho and pi bring bit (x, y, z) from layer x, at offsets[z][y][x]. Looking that up takes one
  /// instruction where computing it takes three, for each four gates.
  struct Sources {
    std::uint16_t offsets[64][5][5] = {};

    consteval Sources() {
      static_assert(sizeof(Layer) <= 65536);
      // The words in the order in which rho turns them by the triangular numbers.
      int turns[5][5] = {};
      for (int t = 0, x = 1, y = 0; t < 24; ++t) {
        turns[x][y] = (t + 1) * (t + 2) / 2;
        const int next_y = (2 * x + 3 * y) % 5;
        x = y;
        y = next_y;
      }
      for (int i = 0; i < 1600; ++i) {
        const int x = i % 5, y = i / 5 % 5, z = i / 25, from = (x + 3 * y) % 5;
        offsets[z][y][x] = (from * kStride + ((z - turns[from][x]) & 63)) * sizeof(P);
      }
    }
  };
  static constexpr Sources kSources{};

  P run(const Keccak& filter, const Elements<P>& elements) {
    State& state = states_[0];
    for (int word = 0; word < 25; ++word) {
      P* bits = &state.bit(word, 0);
      const std::uint64_t value = filter.blocks[0][word];
      if (word < kSeedBits / 64) {
        for (int z = 0; z < 64; ++z) bits[z] = elements.seed_bit(64 * word + z);
      } else {
        for (int z = 0; z < 64; ++z) bits[z] = broadcast<P>(value >> z);
      }
    }
    for (int block = 1; block <= filter.later_blocks; ++block) {
      permute(kRounds);
      for (int word = 0; word < 25; ++word) {
        for_each_one(filter.blocks[block][word], [&](int z) { invert(state.bit(word, z)); });
      }
    }
    // Of the last round, only the compared bits are worked out.
    permute(kRounds - 1);
    const State& last = states_[1];
    return equal_to<P>(filter.expected ^ keccak_constant(kRounds - 1), [&](int z) {
      return xor_andnot(moved(last, 0, 0, z), moved(last, 1, 0, z), moved(last, 2, 0, z));
    });
  }

  /// Leaves the result in states_[rounds % 2].
  void permute(int rounds) {
    State& state = states_[0];
    find_theta(state, [&](int z, P(&parity)[10]) {
      for (const Layer& layer : state.layers) {
        unroll<0, 10>([&](auto i) { parity[i] = parity[i] ^ layer.bits[i % 5][z + i / 5]; });
      }
    });
    repeat_first_slice(state);
    for (int i = 0; i < rounds; ++i) round(states_[i % 2], states_[1 - i % 2], keccak_constant(i));
  }

  __attribute__((noinline, flatten)) static void round(const State& in, State& out,
                                                       std::uint64_t constant) {
    find_theta(out, [&](int z, P(&parity)[10]) {
    // Unrolled, the compiler would put off the parities and run out of registers.
#pragma GCC unroll 1
      for (int y = 0; y < 5; ++y) {
        unroll<0, 2>([&](auto next) {
          P row[5];
          unroll<0, 5>([&](auto x) { row[x] = moved(in, x, y, z, next); });
          unroll<0, 5>([&](auto x) {
            const P bit = xor_andnot(row[x], row[(x + 1) % 5], row[(x + 2) % 5]);
            out.layers[y].bits[x][z + next] = bit;
            parity[5 * next + x] = parity[5 * next + x] ^ bit;
          });
        });
      }
    });
    // Iota, and what it changes in theta.
    for_each_one(constant, [&](int z) {
      invert(out.bit(0, z));
      invert(out.theta.bits[1][z]);
      invert(out.theta.bits[4][(z + 1) % 64]);
    });
    repeat_first_slice(out);
  }

  static RBC_INLINE void repeat_first_slice(State& state) {
    for (Layer& layer : state.layers)
      unroll<0, 5>([&](auto x) { layer.bits[x][64] = layer.bits[x][0]; });
    for (P* word : state.theta.bits) word[64] = word[0];
  }

  /// `add_slices(z, parity)` adds each bit (x, y, z + next) to parity[5 next + x].
  template <class AddSlices>
  static RBC_INLINE void find_theta(State& state, AddSlices add_slices) {
    auto& theta = state.theta.bits;
    // Slice 64 gathers what the last slice gives to the first.
    unroll<0, 5>([&](auto x) { theta[x][0] = P{}; });
    for (int z = 0; z < 64; z += 2) {
      P parity[10] = {};
      add_slices(z, parity);
      unroll<0, 5>([&](auto x) {
        theta[x][z] = theta[x][z] ^ parity[(x + 4) % 5];
        theta[x][z + 1] = parity[5 + (x + 4) % 5] ^ parity[(x + 1) % 5];
        theta[x][z + 2] = parity[5 + (x + 1) % 5];
      });
    }
    unroll<0, 5>([&](auto x) { theta[x][0] = theta[x][0] ^ theta[x][64]; });
  }

  /// Bit (x, y, z + next) after theta, rho and pi.
  static RBC_INLINE P moved(const State& in, int x, int y, int z, int next = 0) {
    const std::size_t offset = kSources.offsets[z][y][x];
    return in.layers[x].at_offset(offset)[next] ^ in.theta.at_offset(offset)[next];
  }

  static RBC_INLINE void invert(P& plane) { plane = ~plane; }

  template <class Body>
  static RBC_INLINE void for_each_one(std::uint64_t word, Body body) {
    for (; word != 0; word &= word - 1) body(__builtin_ctzll(word));
  }

  State states_[2];
};

}  // namespace
}  // namespace rbc::kernels::bitsliced
