#pragma once

#include "workers/kernels/bitsliced/elements.h"
#include "workers/kernels/filters/sha1.h"

namespace rbc::kernels::bitsliced {
namespace {

/// A ripple-carry adder, fed from the lowest bit up.
template <Plane P>
class Adder {
 public:
  RBC_INLINE P add(const P& a, const P& b) {
    const P sum = xor3(a, b, carry_);
    carry_ = carry_out(a, b, carry_);
    return sum;
  }

  /// Two gates where the compiler knows `b`.
  RBC_INLINE P add(const P& a, bool b) {
    const P sum = a ^ carry_;
    carry_ = b ? a | carry_ : a & carry_;
    return b ? ~sum : sum;
  }

 private:
  P carry_{};
};

/// SHA-1 on words of 32 planes, lowest bit first. A rotation is only a shifted index.
template <Plane P>
class Sha1Planes {
 public:
  static P passes(const Sha1& filter, const Elements<P>& elements) {
    Sha1Planes hash;
    return hash.run(filter, elements);
  }

 private:
  static constexpr std::uint32_t kConstants[4] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
  /// How far each of a to e is rotated left from the round output that it stands for.
  static constexpr int kTurns[5] = {0, 0, 30, 30, 30};

  struct Word {
    P bit[32];

    [[nodiscard]] RBC_INLINE const P& turned(int left, int i) const { return bit[(i - left) & 31]; }
  };

  P run(const Sha1& filter, const Elements<P>& elements) {
    for (int i = 0; i < kSeedBits; ++i) w_[i / 32].bit[(i % 32) ^ 24] = elements.seed_bit(i);
    load_message(filter, 0, 8);
    for (int i = 0; i < 5; ++i) fill(output(-1 - i), filter.initial[i], kTurns[i]);
    if (filter.later_blocks == 0) {
      compress(76);
      return equal_to<P>(filter.expected, [&](int i) { return output(75).bit[i]; });
    }
    chained_compress();
    for (int block = 1; block <= filter.later_blocks; ++block) {
      load_message(filter, block, 0);
      chained_compress();
    }
    return equal_to<P>(filter.expected, [&](int i) { return output(-1).bit[i]; });
  }

  /// Makes word.turned(left, i) bit i of `value`.
  static void fill(Word& word, std::uint32_t value, int left = 0) {
    for (int i = 0; i < 32; ++i) word.bit[(i - left) & 31] = broadcast<P>(value >> i);
  }

  void load_message(const Sha1& filter, int block, int first) {
    for (int t = first; t < 16; ++t) fill(w_[t], filter.addends[block][t] - kConstants[0]);
  }

  void chained_compress() {
    Word chain[5];
    for (int i = 0; i < 5; ++i) chain[i] = output(-1 - i);
    compress(Sha1::kRounds);
    for (int i = 0; i < 5; ++i) {
      Adder<P> adder;
      for (int j = 0; j < 32; ++j) {
        const int at = (j - kTurns[i]) & 31;
        chain[i].bit[at] = adder.add(chain[i].bit[at], output(Sha1::kRounds - 1 - i).bit[at]);
      }
    }
    for (int i = 0; i < 5; ++i) output(-1 - i) = chain[i];
  }

  void compress(int rounds) {
    int t = 0;
    for (; t < 16; ++t) round<0, false>(t);
    for (; t < 20; ++t) round<0, true>(t);
    for (; t < 40; ++t) round<1, true>(t);
    for (; t < 60; ++t) round<2, true>(t);
    for (; t < rounds; ++t) round<3, true>(t);
  }

  /// One pass from the lowest bit up, through four adders at once.
  template <int Stage, bool Scheduled>
  __attribute__((noinline)) void round(int t) {
    const Word& a = output(t - 1);
    const Word& b = output(t - 2);
    const Word& c = output(t - 3);
    const Word& d = output(t - 4);
    const Word& e = output(t - 5);
    Word& sum = output(t);
    Word& w = w_[t & 15];
    const auto scheduled = [&w, &w3 = w_[(t - 3) & 15], &w8 = w_[(t - 8) & 15],
                            &w14 = w_[(t - 14) & 15]](int i) {
      return xor3(w.bit[i], w3.bit[i], w8.bit[i]) ^ w14.bit[i];
    };
    P next = Scheduled ? scheduled(31) : P{};
    Adder<P> adders[4];
#pragma GCC unroll 32
    for (int i = 0; i < 32; ++i) {
      const P word = Scheduled ? next : w.bit[i];
      if constexpr (Scheduled) {
        next = scheduled(i);
        w.bit[i] = word;
      }
      const P mixed = mix<Stage>(b.bit[i], c.turned(30, i), d.turned(30, i));
      const P left = adders[1].add(adders[0].add(word, (kConstants[Stage] >> i & 1) != 0), mixed);
      sum.bit[i] = adders[3].add(adders[2].add(e.turned(30, i), a.turned(5, i)), left);
    }
  }

  template <int Stage>
  static RBC_INLINE P mix(const P& b, const P& c, const P& d) {
    return Stage == 0 ? choose(b, c, d) : Stage == 2 ? majority(b, c, d) : xor3(b, c, d);
  }

  /// The word a after round t. The five before round 0 make the chaining value.
  RBC_INLINE Word& output(int t) { return outputs_[(t + 6) % 6]; }

  Word outputs_[6];
  Word w_[16];
};

}  // namespace
}  // namespace rbc::kernels::bitsliced
