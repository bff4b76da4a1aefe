#include "workers/kernels/public_key/p256_table.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <new>

#include "protocol/space/combinadic.h"

namespace rbc::kernels::p256 {
namespace {

constexpr std::size_t kHugePageBytes = 2 << 20;
/// The additions that one scan spends on a table at most: two milliseconds or so.
constexpr Index kMostInvested = 8192;

/// Moves of a public key, with the flips that make each.
struct Moves {
  std::vector<Point> points;
  std::vector<Flips> flips;
};

/// Each move followed by each flip of a bit in [begin, end), which becomes flip number `place`.
Moves extend(const Moves& moves, int place, int begin, int end) {
  Moves longer;
  std::vector<const Point*> terms;
  // Reversing every flip gives the negative point, so the first flip needs one direction only.
  const int directions = place == 0 ? 1 : 2;
  for (std::size_t i = 0; i < moves.points.size(); ++i) {
    for (int bit = begin; bit < end; ++bit) {
      for (int cleared = 0; cleared < directions; ++cleared) {
        Flips& flips = longer.flips.emplace_back(moves.flips[i]);
        flips.bits[place] = bit;
        flips.cleared |= cleared << place;
        terms.push_back(&bit_point(bit, cleared != 0));
      }
    }
    longer.points.resize(terms.size(), moves.points[i]);
  }
  if (place == 0) {
    std::transform(terms.begin(), terms.end(), longer.points.begin(), [](auto* p) { return *p; });
  } else {
    add_each(longer.points, terms);
  }
  return longer;
}

/// Look-ups are random, so with small pages most would miss the TLB. The kernel may decline.
void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, start, bytes) != nullptr) {
    madvise(start, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  }
}

}  // namespace

MoveTable::MoveTable(int flips) : flips_(flips), capacity_(std::bit_ceil(size() * 3 / 2)) {}

Index MoveTable::size() const { return binomial(kSeedBits, flips_) << (flips_ - 1); }

bool MoveTable::build(Index additions) {
  const Index slices = binomial(kSeedBits, flips_ - 1);
  allowed_ = saturating_add(allowed_, additions);
  while (spent_ < allowed_ && next_slice_ < slices) {
    if (slots_.size() < capacity_) {
      spent_ += clear_some();
    } else {
      spent_ += insert_slice(next_slice_);
      ++next_slice_;
    }
  }
  return next_slice_ == slices;
}

/// Faults the memory in a piece at a time, and returns roughly what that costs in additions.
Index MoveTable::clear_some() {
  if (slots_.empty()) {
    slots_.reserve(capacity_);
    prefer_huge_pages(slots_.data(), capacity_ * sizeof(Slot));
  }
  const std::size_t piece = std::min(capacity_, kHugePageBytes / sizeof(Slot));
  slots_.resize(slots_.size() + piece);
  return piece / 32;
}

/// A slice holds the entries that agree in all bits but the lowest. Returns how many there are.
Index MoveTable::insert_slice(Index slice) {
  std::vector<std::uint8_t> upper(flips_ - 1);
  unrank(slice, upper);
  Moves moves{{Point{}}, {Flips{}}};
  int place = 0;
  for (const int bit : upper) moves = extend(moves, place++, bit, bit + 1);
  moves = extend(moves, place, 0, upper.empty() ? kSeedBits : upper[0]);

  for (const Point& move : moves.points) prefetch(move);
  for (std::size_t i = 0; i < moves.points.size(); ++i) {
    const Point& move = moves.points[i];
    std::size_t at = home(move);
    while (slots_[at].tag != 0) at = after(at);
    slots_[at] = {tag(move), oriented(moves.flips[i], move)};
  }
  return moves.points.size();
}

MoveTables::MoveTables() {
  for (int i = 0; i < complete_; ++i) tables_[i].build(kSaturated);
}

const MoveTable& MoveTables::best_for(int shell) const {
  return tables_[std::min(shell, complete_.load()) - 1];
}

void MoveTables::invest(int shell, Index additions) {
  if (shell <= kMaxTableFlips || complete_ == kMaxTableFlips) return;
  MoveTable& table = tables_.back();
  // Half of its cost is two whole searches to distance 5, so a single one never starts it.
  if ((missed_ += additions) < table.size() / 2) return;
  const std::unique_lock lock(building_, std::try_to_lock);
  try {
    if (lock && table.build(std::min(additions, kMostInvested))) complete_ = kMaxTableFlips;
  } catch (const std::bad_alloc&) {
    missed_ = 0;  // Searches go on without it, and ask again later.
  }
}

}  // namespace rbc::kernels::p256
