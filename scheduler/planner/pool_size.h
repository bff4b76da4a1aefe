#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/planner/scenario.h"

namespace rbc::planner {

/// How a pool did against a requirement.
struct Showing {
  bool enough = false;
  /// For people: "99.3% authenticated".
  std::string result;
};

/// The fewest workers of one kind, or a mix, that meet a requirement.
struct PoolOption {
  /// A group's name, or "mix".
  std::string kind;
  /// Nothing if no such pool is enough.
  std::optional<Counts> counts;
  /// What it achieves, or why there is none.
  std::string result;
  bool smallest = false;
  bool cheapest = false;
};

/// Searches the pools that can be made of a scenario's groups. It takes it that another worker
/// never does harm, and so judges no pool whose answer follows from those before.
class PoolSizer {
 public:
  using Judge = std::function<Showing(const Counts&)>;

  PoolSizer(const Scenario& scenario, Judge judge);

  /// An option for each kind alone, then any mix that is smaller or cheaper than all of those.
  /// With `spare`, a pool must still be enough once it has lost its biggest worker.
  std::vector<PoolOption> options(bool spare);

 private:
  [[nodiscard]] Counts working(const Counts& counts) const;
  const Showing& judged(const Counts& counts);
  bool enough(const Counts& counts);
  /// Sets one group to the least count that is enough, if there is one.
  std::optional<Counts> fit(Counts counts, std::size_t group);
  PoolOption alone(std::size_t group);
  std::optional<Counts> trimmed_mix();
  std::vector<Counts> mixes(const std::vector<PoolOption>& kinds);

  const Scenario& scenario_;
  Judge judge_;
  bool spare_ = false;
  std::map<Counts, Showing> judged_;
};

}  // namespace rbc::planner
