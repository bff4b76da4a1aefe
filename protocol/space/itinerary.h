#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "protocol/space/range.h"
#include "protocol/space/seed.h"

namespace rbc {

/// The bits of a seed, least reliable first.
struct LikelihoodOrder {
  /// For SearchSpace: position c stands for bit `order[c]`.
  Bytes order;
  /// The chance that each position is flipped, descending.
  std::vector<double> flip_probabilities;
};

/// Sorts the bits by their chance of a flip; equals keep their order. Throws
/// std::invalid_argument for more than 256 numbers, or for one that is not between 0 and 1.
LikelihoodOrder likelihood_order(std::span<const double> flip_probability_of_bit);

/// One step of an itinerary.
struct Leg {
  Range range;
  /// The chance that the seed is in the range. Zero if no probabilities were given.
  double mass = 0;
};

/// Yields disjoint ranges that together are shells 0..max_distance, best probability per candidate
/// first. Without probabilities they are the shells in turn. A saturated shell ends at kSaturated.
///
/// Ranges are cut as they are needed, and get coarser as the search goes on, so an itinerary never
/// holds more than about 2 MB.
class Itinerary {
 public:
  /// `flip_probabilities` is empty, or has one number per position, descending. A range of up to
  /// `grain` candidates is not worth cutting. Throws std::invalid_argument for bad arguments.
  Itinerary(int bits, int max_distance, std::span<const double> flip_probabilities = {},
            Index grain = 4096);

  /// Nothing once every range has been yielded.
  std::optional<Leg> next();

 private:
  /// The patterns of one shell that share their upper flips and have `free` more below them, the
  /// highest of which is at a position in [low, high). Their indices are contiguous.
  struct Block {
    /// The odds of its average pattern once it is `whole`, of its likeliest one until then.
    double key = 0;
    /// The product of the odds of the shared flips, and their terms of the index.
    double shared_odds = 1;
    Index shared_index = 0;
    short shell = 0;
    short free = 0;
    short low = 0;
    short high = 0;
    bool whole = false;

    bool operator<(const Block& other) const { return key < other.key; }
  };

  void tabulate(std::span<const double> flip_probabilities);
  [[nodiscard]] static Range range_of(const Block& block);
  [[nodiscard]] double total_odds(const Block& block) const;
  [[nodiscard]] double best_odds(const Block& block) const;
  [[nodiscard]] bool worth_cutting(const Block& block) const;
  void cut(Block block);
  void add(Block block);

  int bits_;
  int max_distance_;
  int next_shell_ = 0;
  Index grain_;
  /// Candidates in the blocks that are whole, yielded or not.
  double settled_ = 0;
  double chance_of_no_flip_ = 1;
  std::vector<double> odds_;
  /// [k][m - k]: the odds summed over all patterns of k flips inside the first m positions.
  std::vector<std::vector<double>> sums_;
  std::vector<Block> heap_;
};

}  // namespace rbc
