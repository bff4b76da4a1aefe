#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/planner/scenario.h"

// One search in shell order on an idle pool, as the papers time it. With fragments, all the flipped
// bits lie in one of them.
namespace rbc::planner {

enum class Case {
  kAverage,  ///< The seed is in the middle of its shell.
  kWorst,    ///< It is the last of its shell to be searched.
};

/// The candidates up to the seed, over all fragments.
double search_size(int distance, int fragments, Case which);

struct SearchTime {
  double seconds = 0;
  /// False if it was too long to simulate, and is its size over the pool's rate.
  bool simulated = true;
};

/// Infinite if no worker has the scheme.
SearchTime search_time(const Scenario& scenario, const Counts& counts, const std::string& scheme,
                       int distance, Case which);

struct SearchTimes {
  std::string scheme;
  /// For each distance from 0 to one past what the longest deadline allows.
  std::vector<SearchTime> average;
  std::vector<SearchTime> worst;

  /// Nothing if not even distance 0 is searched in time.
  [[nodiscard]] std::optional<int> largest_distance(Duration deadline, Case which) const;
};

SearchTimes search_times(const Scenario& scenario, const Counts& counts, const std::string& scheme);

/// The highest bit error rate at which `share` of the readings have at most `flips` errors.
double error_rate_within(int flips, double share);

}  // namespace rbc::planner
