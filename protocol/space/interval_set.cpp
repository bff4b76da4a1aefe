#include "protocol/space/interval_set.h"

#include <algorithm>
#include <iterator>

namespace rbc {
namespace {

template <typename Entry>
Range range_of(const Entry& entry) {
  return {entry.first.first, entry.first.second, entry.second};
}

Range overlap(Range a, Range b) {
  return {a.shell, std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

}  // namespace

IntervalSet::Ends::const_iterator IntervalSet::first_reaching(Range range) const {
  const auto after = ends_.upper_bound({range.shell, range.begin});
  if (after == ends_.begin()) return after;
  const Range before = range_of(*std::prev(after));
  return before.shell == range.shell && before.end >= range.begin ? std::prev(after) : after;
}

Index IntervalSet::insert(Range range) {
  if (range.empty()) return 0;
  Index added = range.size();
  Range merged = range;
  auto it = first_reaching(range);
  for (; it != ends_.end() && it->first <= std::pair(range.shell, range.end);
       it = ends_.erase(it)) {
    const Range stored = range_of(*it);
    added -= overlap(stored, range).size();
    merged.begin = std::min(merged.begin, stored.begin);
    merged.end = std::max(merged.end, stored.end);
  }
  ends_.emplace_hint(it, std::pair(merged.shell, merged.begin), merged.end);
  return added;
}

Index IntervalSet::erase(Range range) {
  Index removed = 0;
  for (const Range piece : present(range)) {
    const auto it = first_reaching(piece);
    const Range stored = range_of(*it);
    ends_.erase(it);
    if (stored.begin < piece.begin) ends_[{stored.shell, stored.begin}] = piece.begin;
    if (piece.end < stored.end) ends_[{stored.shell, piece.end}] = stored.end;
    removed += piece.size();
  }
  return removed;
}

std::vector<Range> IntervalSet::present(Range range) const {
  std::vector<Range> pieces;
  for (auto it = first_reaching(range);
       it != ends_.end() && it->first < std::pair(range.shell, range.end); ++it) {
    const Range piece = overlap(range_of(*it), range);
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

std::vector<Range> IntervalSet::missing(Range range) const {
  std::vector<Range> gaps;
  for (const Range piece : present(range)) {
    if (range.begin < piece.begin) gaps.push_back({range.shell, range.begin, piece.begin});
    range.begin = piece.end;
  }
  if (!range.empty()) gaps.push_back(range);
  return gaps;
}

bool IntervalSet::contains(Range range) const {
  if (range.empty()) return true;
  const auto it = first_reaching(range);
  if (it == ends_.end()) return false;
  const Range stored = range_of(*it);
  return stored.shell == range.shell && stored.begin <= range.begin && stored.end >= range.end;
}

std::vector<Range> IntervalSet::ranges() const {
  std::vector<Range> all;
  all.reserve(ends_.size());
  for (const auto& entry : ends_) all.push_back(range_of(entry));
  return all;
}

Index IntervalSet::size() const {
  Index total = 0;
  for (const auto& entry : ends_) total = saturating_add(total, range_of(entry).size());
  return total;
}

}  // namespace rbc
