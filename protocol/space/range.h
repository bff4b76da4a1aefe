#pragma once

#include <cstdint>
#include <limits>

namespace rbc {

/// The place of a seed within its shell, or a number of candidates.
using Index = std::uint64_t;

/// Stands for every count that does not fit. No seed has this index.
inline constexpr Index kSaturated = std::numeric_limits<Index>::max();

constexpr Index saturating_add(Index a, Index b) { return a > kSaturated - b ? kSaturated : a + b; }

/// The indices [begin, end) of one shell.
struct Range {
  int shell = 0;
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  bool operator==(const Range&) const = default;
};

/// Where a matching seed lies.
struct Hit {
  int shell = 0;
  Index index = 0;

  [[nodiscard]] constexpr bool inside(const Range& range) const {
    return shell == range.shell && index >= range.begin && index < range.end;
  }
  bool operator==(const Hit&) const = default;
};

}  // namespace rbc
