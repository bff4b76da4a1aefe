#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "protocol/space/range.h"
#include "workers/kernels/public_key/p256_curve.h"

namespace rbc::kernels::p256 {

inline constexpr int kMaxTableFlips = 3;

/// A few bits of a seed, each set or cleared.
struct Flips {
  std::array<std::uint8_t, kMaxTableFlips> bits{};
  std::uint8_t cleared = 0;  ///< Bit i is one if `bits[i]` goes from one to zero.
};

/// Every point by which a given number of flips can move a public key. It holds both directions
/// of every flip, so it depends on no seed and one table serves all parts.
class MoveTable {
 public:
  /// An empty table, which takes no memory until it is built.
  explicit MoveTable(int flips);

  [[nodiscard]] int flips() const { return flips_; }
  /// The number of entries once complete, which is also what building costs in point additions.
  [[nodiscard]] Index size() const;

  /// Builds on for about `additions` point additions, and returns whether the table is complete.
  /// What one call spends too much, the next ones spend less.
  bool build(Index additions);

  void prefetch(const Point& move) const { __builtin_prefetch(&slots_[home(move)]); }

  /// Calls `visit(Flips)` for every way to make this move and, once in about 2^30 look-ups, for a
  /// wrong one. Requires a complete table.
  template <typename Visit>
  void find(const Point& move, Visit visit) const {
    for (std::size_t at = home(move); slots_[at].tag != 0; at = after(at)) {
      if (slots_[at].tag == tag(move)) visit(oriented(slots_[at].flips, move));
    }
  }

 private:
  /// A point and its negative have the same x and share a slot.
  struct Slot {
    std::uint32_t tag = 0;
    Flips flips;
  };

  static std::uint32_t tag(const Point& move) {
    const auto hash = static_cast<std::uint32_t>(move.x.limbs()[1]);
    return hash != 0 ? hash : 1;
  }
  [[nodiscard]] std::size_t home(const Point& move) const {
    return move.x.limbs()[0] & (capacity_ - 1);
  }
  [[nodiscard]] std::size_t after(std::size_t at) const { return (at + 1) & (capacity_ - 1); }

  /// Turns the flips of `move` into those that its slot keeps, and back.
  static Flips oriented(Flips flips, const Point& move) {
    if ((move.y.limbs()[0] & 1) != 0) flips.cleared = ~flips.cleared;
    return flips;
  }

  Index clear_some();
  Index insert_slice(Index slice);

  int flips_;
  std::size_t capacity_;  // A power of two.
  std::vector<Slot> slots_;
  Index next_slice_ = 0;
  Index allowed_ = 0;  // Additions, over all calls of build.
  Index spent_ = 0;
};

/// The tables for one, two and three flips. The first two take 1 MiB and are built at once. The
/// third makes high shells tens of times faster but takes 128 MiB and a few seconds, so it is
/// built only once searches have missed it, and then a little with each scan. Thread-safe.
class MoveTables {
 public:
  MoveTables();

  /// The complete table of the most flips, up to `shell`. Requires shell >= 1.
  [[nodiscard]] const MoveTable& best_for(int shell) const;

  /// Notes that a scan of `shell` made `additions` point additions, and may spend as many again, up
  /// to about two milliseconds, on the third table. It never waits for another thread.
  void invest(int shell, Index additions);

 private:
  std::array<MoveTable, kMaxTableFlips> tables_{MoveTable(1), MoveTable(2), MoveTable(3)};
  std::atomic<int> complete_ = 2;
  std::atomic<Index> missed_ = 0;  // Additions that the third table would have saved.
  std::mutex building_;
};

}  // namespace rbc::kernels::p256
