#pragma once

#include <cstdint>
#include <memory>

#include "protocol/space/range.h"
#include "protocol/space/search_space.h"

namespace rbc::kernels {

/// The flips of the first indices of the lowest shells, a row for each word of the seed.
///
/// While the upper positions of an index stay fixed, its lowest k run through the start of shell k,
/// so a run of candidates is one seed XOR a run of this table. Shell 1 is here whole; the starts of
/// the next shells keep runs long where positions crowd together, as they do in a likelihood order.
template <class Word>
struct FlipTable {
  static constexpr int kRows = kSeedBytes / sizeof(Word);
  static constexpr int kShells = 4;
  /// Shell k is here for the positions below kReach[k], which makes kSize[k] entries.
  static constexpr int kReach[kShells] = {0, 256, 32, 16};
  static constexpr int kSize[kShells] = {1, 256, 496, 560};
  /// A register that holds the end of a run may be read past it, on either side.
  static constexpr int kMargin = 16;
  static constexpr int kStart[kShells + 1] = {kMargin, kMargin + 1, kMargin + 257, kMargin + 753,
                                              kMargin + 1313};

  Word rows[kRows][kStart[kShells] + kMargin];
  /// The bit that a position stands for, counted through the words from the lowest bit of word 0.
  std::uint8_t bit_of[kSeedBits];
  bool natural_order;
};

/// The table of a space, for words read in the given byte order. Natural orders share one.
template <class Word>
std::shared_ptr<const FlipTable<Word>> flip_table(const SearchSpace& space, bool big_endian);

/// choosing[k][n] is binomial(n, k), and kSaturated for a few n past the last position.
struct BinomialColumns {
  Index choosing[kSeedBits + 1][kSeedBits + 16];
};
const BinomialColumns& binomial_columns();

}  // namespace rbc::kernels
