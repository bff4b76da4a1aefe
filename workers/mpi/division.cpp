#include "workers/mpi/division.h"

#include <algorithm>
#include <cmath>

namespace rbc::mpi {
namespace {

/// A lease can hold more than 2^64 candidates.
using Count = unsigned __int128;

/// Hands out the candidates of a lease from its front.
class Dealer {
 public:
  explicit Dealer(std::span<const Range> ranges) : rest_(ranges) {}

  [[nodiscard]] Count dealt() const { return dealt_; }

  /// Adds to `share` until `mark` candidates have been dealt in all.
  void deal(Count mark, std::vector<Range>& share) {
    while (dealt_ < mark) {
      const Range& range = rest_.front();
      const auto count = static_cast<Index>(std::min<Count>(mark - dealt_, range.size() - used_));
      const Index begin = range.begin + used_;
      if (count > 0) share.push_back({range.shell, begin, begin + count});
      dealt_ += count;
      used_ += count;
      if (used_ < range.size()) continue;
      rest_ = rest_.subspan(1);
      used_ = 0;
    }
  }

 private:
  std::span<const Range> rest_;
  Index used_ = 0;
  Count dealt_ = 0;
};

}  // namespace

std::vector<Share> divide(std::span<const Range> ranges, std::span<const double> rates,
                          const DivisionRules& rules) {
  Count total = 0;
  for (const Range& range : ranges) total += range.size();

  std::vector<Share> shares;
  double joint_rate = 0;
  for (std::size_t turn = 0; turn < rates.size(); ++turn) {
    const auto rank = static_cast<int>((rules.first_rank + turn) % rates.size());
    if (rates[rank] <= 0) continue;
    const double seconds = static_cast<double>(total) / (joint_rate + rates[rank]);
    if (!shares.empty() && seconds < rules.least_seconds) break;
    shares.push_back({rank});
    joint_rate += rates[rank];
  }

  const auto grain = static_cast<double>(rules.grain);
  const double least_round =
      std::max(joint_rate * rules.least_seconds, 16 * grain * static_cast<double>(shares.size()));
  Dealer dealer(ranges);
  for (const Count end : {total / 16, total / 4, total}) {
    const Count begin = dealer.dealt();
    const auto size = static_cast<double>(end - begin);
    if (end < total && (shares.size() == 1 || size < least_round)) continue;
    double rate_so_far = 0;
    for (Share& share : shares) {
      rate_so_far += rates[share.rank];
      const auto grains = static_cast<Count>(std::round(size * rate_so_far / joint_rate / grain));
      const bool takes_rest = end == total && &share == &shares.back();
      dealer.deal(takes_rest ? total : std::min(total, begin + grains * rules.grain), share.ranges);
    }
  }
  std::erase_if(shares, [](const Share& share) { return share.ranges.empty(); });
  return shares;
}

}  // namespace rbc::mpi
