#pragma once

#include <span>
#include <vector>

#include "protocol/space/range.h"

namespace rbc::mpi {

/// What one rank searches of a lease, in order.
struct Share {
  int rank = 0;
  std::vector<Range> ranges;
};

struct DivisionRules {
  /// Ranks are taken in turn from this one on, for as long as each gets `least_seconds` of work.
  int first_rank = 0;
  double least_seconds = 0;
  /// Cuts fall on multiples of this many candidates.
  Index grain = 1;
};

/// Divides a lease in proportion to the ranks' rates, of which at least one must be positive. The
/// head of a long lease is divided on its own, so that all ranks start on the likeliest candidates.
/// No share is empty. Time and result are linear in the number of ranges plus that of ranks.
std::vector<Share> divide(std::span<const Range> ranges, std::span<const double> rates,
                          const DivisionRules& rules);

}  // namespace rbc::mpi
