#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/space/outcome.h"
#include "protocol/space/seed.h"

// Requests as the daemon recorded them. docs/planning.md describes the file.
namespace rbc::planner {

/// What many requests of a trace have in common.
struct TracedShape {
  std::string tenant;
  std::string scheme;
  int bits = kSeedBits;
  int parts = 1;
  int max_distance = 0;
  bool exhaustive = false;
  bool likelihood_order = false;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison.
  auto operator<=>(const TracedShape&) const = default;
};

struct TracedRequest {
  /// Seconds after the first arrival.
  double at = 0;
  std::uint32_t shape = 0;
  Outcome outcome = Outcome::kFound;
  /// Covered over all parts, roughly.
  double candidates = 0;
  /// One for each part if it was found, or else none.
  std::vector<std::uint16_t> distances;
};

struct Trace {
  std::vector<TracedShape> shapes;
  /// In order of arrival; never empty.
  std::vector<TracedRequest> requests;
  /// From the first arrival to one mean gap after the last.
  double seconds = 0;
  /// Requests that ended without showing where their seeds were.
  std::size_t undecided = 0;
};

/// Throws std::invalid_argument with the file and line of the first fault.
Trace load_trace(const std::string& path);

}  // namespace rbc::planner
