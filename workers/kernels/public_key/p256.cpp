#include "workers/kernels/public_key/p256.h"

#include <algorithm>
#include <array>

#include "protocol/space/combinadic.h"
#include "workers/kernels/public_key/p256_table.h"

// A flip moves the public key by a known point, so the flips of the right seed add up to the gap
// between the reference seed's key and the response. The indices that share all but their lowest
// few positions form a run. Taking the shared flips off the gap leaves what the lowest ones must
// add up to, and one look-up in a table of such sums answers for the whole run.
namespace rbc::kernels::p256 {
namespace {

/// Enough additions to hide their shared inversion, and few enough to stay in cache.
constexpr std::size_t kBatch = 1024;

/// The indices that share their highest positions.
struct Run {
  Index first = 0;
  int limit = 0;  ///< The positions still open lie below this one.
};

/// Runs, with the gap that the open positions of each must close.
struct Runs {
  std::vector<Run> runs;
  std::vector<Point> gaps;
};

using Positions = std::array<int, kSeedBits>;

/// One scan of one range, from the highest position down.
class Descent {
 public:
  Descent(const SearchSpace& space, const Positions& position_of, const MoveTable& table,
          Range range, std::vector<Index>& passes)
      : space_(space), position_of_(position_of), table_(table), range_(range), passes_(passes) {}

  /// Searches runs that have `open` positions left to choose.
  void search(const Runs& parents, int open) {
    if (open == table_.flips()) return look_up(parents);
    Runs children;
    std::vector<const Point*> terms;
    for (std::size_t i = 0; i < parents.runs.size(); ++i) {
      const Run parent = parents.runs[i];
      Index first = parent.first;
      for (int position = open - 1; position < parent.limit && first < range_.end; ++position) {
        const Index end = saturating_add(parent.first, binomial(position + 1, open));
        if (end > range_.begin) {
          children.runs.push_back({first, position});
          children.gaps.push_back(parents.gaps[i]);
          const int bit = space_.order()[position];
          terms.push_back(&bit_point(bit, !space_.reference().bit(bit)));
          if (terms.size() == kBatch) flush(children, terms, open - 1);
        }
        first = end;
      }
    }
    if (!terms.empty()) flush(children, terms, open - 1);
  }

  [[nodiscard]] Index additions() const { return additions_; }

 private:
  void flush(Runs& children, std::vector<const Point*>& terms, int open) {
    add_each(children.gaps, terms);
    additions_ += terms.size();
    search(children, open);
    children.runs.clear();
    children.gaps.clear();
    terms.clear();
  }

  void look_up(const Runs& leaves) {
    for (const Point& gap : leaves.gaps) table_.prefetch(gap);
    for (std::size_t i = 0; i < leaves.runs.size(); ++i) {
      table_.find(leaves.gaps[i], [&](Flips flips) { consider(leaves.runs[i], flips); });
    }
  }

  /// Passes the flips if the reference seed can make them within the run and the range.
  void consider(Run run, Flips flips) {
    std::vector<std::uint8_t> positions;
    for (int i = 0; i < table_.flips(); ++i) {
      const int bit = flips.bits[i];
      const bool cleared = (flips.cleared >> i & 1) != 0;
      if (position_of_[bit] >= run.limit || space_.reference().bit(bit) != cleared) return;
      positions.insert(std::upper_bound(positions.begin(), positions.end(), position_of_[bit]),
                       position_of_[bit]);
    }
    const Hit hit{range_.shell, saturating_add(run.first, rank(positions))};
    if (hit.inside(range_)) passes_.push_back(hit.index);
  }

  const SearchSpace& space_;
  const Positions& position_of_;
  const MoveTable& table_;
  Range range_;
  std::vector<Index>& passes_;
  Index additions_ = 0;
};

class MiddleScanner final : public Scanner {
 public:
  MiddleScanner(const Part& part, MoveTables& tables)
      : space_(part.space),
        tables_(tables),
        gap_(subtract_public_key(decode(part.target.response), space_.reference())) {
    position_of_.fill(kSeedBits);  // Past every limit, for the bits that are not searched.
    for (int position = 0; position < space_.bits(); ++position) {
      position_of_[space_.order()[position]] = position;
    }
  }

  void scan(Range range, std::vector<Index>& passes) const override {
    if (range.empty()) return;
    if (range.shell == 0) {
      if (gap_.is_infinity()) passes.push_back(0);
      return;
    }
    Descent descent(space_, position_of_, tables_.best_for(range.shell), range, passes);
    descent.search({{Run{0, space_.bits()}}, {gap_}}, range.shell);
    tables_.invest(range.shell, descent.additions());
  }

 private:
  const SearchSpace& space_;
  MoveTables& tables_;
  Point gap_;
  Positions position_of_;
};

}  // namespace

std::unique_ptr<Scanner> prepare(const Part& part, MoveTables& tables) {
  return std::make_unique<MiddleScanner>(part, tables);
}

Kernel kernel() {
  return {.scheme = "p256",
          .variant = "meet-in-the-middle",
          .prepare =
              [](const Part& part) {
                // Never destroyed, since threads may still be scanning while the process exits.
                static auto* const tables = new MoveTables;
                return prepare(part, *tables);
              },
          // Starting a range costs an inversion for each position, which this many indices repay.
          .granularity = 4096,
          .rate_depends_on_shell = true};
}

}  // namespace rbc::kernels::p256
