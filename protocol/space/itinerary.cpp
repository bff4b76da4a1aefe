#include "protocol/space/itinerary.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "protocol/space/combinadic.h"

namespace rbc {
namespace {

/// No estimate makes a pattern impossible or certain, and a product of 256 odds fits a double.
constexpr double kLeastProbability = 1e-9;
constexpr double kMostProbability = 0.9;
/// A block is left whole if its likeliest pattern is at most this much likelier than its average,
constexpr double kEvenness = 2;
/// or if it adds less than this share to the candidates before it,
constexpr double kFinestShare = 1.0 / 2048;
/// or if this many blocks are waiting.
constexpr std::size_t kMostBlocks = 32'000;

void check_probabilities(std::span<const double> probabilities) {
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    if (!(probabilities[i] >= 0 && probabilities[i] <= 1)) {
      throw std::invalid_argument("flip_probabilities: number " + std::to_string(i + 1) +
                                  " is not between 0 and 1");
    }
  }
}

}  // namespace

LikelihoodOrder likelihood_order(std::span<const double> flip_probability_of_bit) {
  const auto& given = flip_probability_of_bit;
  if (given.size() > kSeedBits) {
    throw std::invalid_argument("flip_probabilities: " + std::to_string(given.size()) +
                                " numbers are more than one for each bit of a seed");
  }
  check_probabilities(given);
  LikelihoodOrder sorted;
  sorted.order.resize(given.size());
  std::iota(sorted.order.begin(), sorted.order.end(), 0);
  std::ranges::stable_sort(sorted.order, [&](int a, int b) { return given[a] > given[b]; });
  for (const int bit : sorted.order) sorted.flip_probabilities.push_back(given[bit]);
  return sorted;
}

Itinerary::Itinerary(int bits, int max_distance, std::span<const double> flip_probabilities,
                     Index grain)
    : bits_(bits), max_distance_(std::min(max_distance, bits)), grain_(std::max<Index>(grain, 1)) {
  if (bits < 0 || bits > kSeedBits || max_distance < 0) {
    throw std::invalid_argument("bits must be from 0 to 256, and max_distance at least 0");
  }
  if (flip_probabilities.empty()) return;
  check_probabilities(flip_probabilities);
  if (std::ssize(flip_probabilities) != bits ||
      !std::ranges::is_sorted(flip_probabilities, std::greater{})) {
    throw std::invalid_argument("flip_probabilities: expected " + std::to_string(bits) +
                                " numbers in descending order");
  }
  tabulate(flip_probabilities);
  for (int shell = 0; shell <= max_distance_; ++shell) {
    add({.shell = static_cast<short>(shell),
         .free = static_cast<short>(shell),
         .low = static_cast<short>(shell - 1),
         .high = static_cast<short>(shell + sums_[shell].size() - 1)});
  }
}

void Itinerary::tabulate(std::span<const double> flip_probabilities) {
  for (const double given : flip_probabilities) {
    const double probability = std::clamp(given, kLeastProbability, kMostProbability);
    odds_.push_back(probability / (1 - probability));
    chance_of_no_flip_ *= 1 - probability;
  }
  std::vector<double> row(bits_ + 1, 1);
  std::vector<double> above(bits_ + 1);
  for (int k = 0; k <= max_distance_; ++k) {
    int last = k;  // Patterns that reach past it have no index.
    while (last < bits_ && binomial(last, k) != kSaturated) ++last;
    sums_.emplace_back(row.begin() + k, row.begin() + last + 1);
    above.swap(row);
    row[0] = 0;
    for (int m = 1; m <= bits_; ++m) row[m] = row[m - 1] + odds_[m - 1] * above[m - 1];
  }
}

std::optional<Leg> Itinerary::next() {
  if (odds_.empty()) {
    if (next_shell_ > max_distance_) return std::nullopt;
    const int shell = next_shell_++;
    return Leg{.range = {shell, 0, binomial(bits_, shell)}};
  }
  // No piece of a block has better odds than its key, so whole blocks leave in descending order.
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end());
    const Block block = heap_.back();
    heap_.pop_back();
    if (block.whole) return Leg{range_of(block), total_odds(block) * chance_of_no_flip_};
    cut(block);
  }
  return std::nullopt;
}

Range Itinerary::range_of(const Block& block) {
  const Index before = block.free == 0 ? 0 : binomial(block.low, block.free);
  return {block.shell, saturating_add(block.shared_index, before),
          saturating_add(block.shared_index, binomial(block.high, block.free))};
}

double Itinerary::total_odds(const Block& block) const {
  const std::vector<double>& sums = sums_[block.free];
  const auto inside = [&](int positions) {
    if (positions < block.free) return 0.0;
    return sums[std::min<std::size_t>(positions - block.free, sums.size() - 1)];
  };
  return block.shared_odds * (inside(block.high) - inside(block.low));
}

double Itinerary::best_odds(const Block& block) const {
  if (block.free == 0) return block.shared_odds;
  return block.shared_odds * odds_[block.low] * sums_[block.free - 1].front();
}

bool Itinerary::worth_cutting(const Block& block) const {
  const Index size = range_of(block).size();
  const auto candidates = static_cast<double>(size);
  return size > grain_ && candidates > settled_ * kFinestShare && heap_.size() < kMostBlocks &&
         best_odds(block) * candidates > kEvenness * total_odds(block);
}

void Itinerary::cut(Block block) {
  if (!worth_cutting(block)) return add(block);
  if (block.high - block.low == 1) {  // The highest free flip is decided: go on below it.
    block.shared_odds *= odds_[block.low];
    block.shared_index = range_of(block).begin;
    block.high = block.low;
    block.low = static_cast<short>(--block.free - 1);
    return add(block);
  }
  // Take off the longest front that can stay whole, or else a single position.
  Block front = block;
  short fits = static_cast<short>(block.low + 1);
  for (short too_long = block.high; too_long - fits > 1;) {
    front.high = std::midpoint(fits, too_long);
    (worth_cutting(front) ? too_long : fits) = front.high;
  }
  front.high = block.low = fits;
  add(front);
  add(block);
}

void Itinerary::add(Block block) {
  const Range range = range_of(block);
  if (range.empty()) return;
  const auto candidates = static_cast<double>(range.size());
  block.whole = !worth_cutting(block);
  block.key = best_odds(block);
  if (block.whole) {
    block.key = std::min(block.key, total_odds(block) / candidates);
    settled_ += candidates;
  }
  heap_.push_back(block);
  std::push_heap(heap_.begin(), heap_.end());
}

}  // namespace rbc
