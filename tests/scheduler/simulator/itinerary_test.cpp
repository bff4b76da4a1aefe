#include "protocol/space/itinerary.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "protocol/space/combinadic.h"
#include "protocol/space/interval_set.h"
#include "tests/scheduler/simulator/experiments.h"

namespace rbc {
namespace {

std::vector<Leg> legs_of(Itinerary itinerary) {
  std::vector<Leg> legs;
  while (const std::optional<Leg> leg = itinerary.next()) legs.push_back(*leg);
  return legs;
}

void expect_exact_cover_best_first(const std::vector<Leg>& legs, int bits, int max_distance) {
  IntervalSet covered;
  double previous = 1;
  for (const auto& [range, mass] : legs) {
    ASSERT_FALSE(range.empty());
    ASSERT_EQ(covered.insert(range), range.size());
    ASSERT_TRUE(mass >= 0 && mass <= 1 + 1e-9) << mass;
    // The mass of a range that is cut off at the last index includes a little that lies beyond.
    if (range.end == kSaturated) continue;
    const double density = mass / static_cast<double>(range.size());
    ASSERT_LE(density, previous * 1.001 + 1e-300);
    previous = density;
  }
  std::vector<Range> shells;
  for (int shell = 0; shell <= std::min(bits, max_distance); ++shell) {
    shells.push_back({shell, 0, binomial(bits, shell)});
  }
  EXPECT_EQ(covered.ranges(), shells);
}

/// The chance of a range, seed by seed.
double mass_by_brute_force(Range range, const std::vector<double>& probabilities) {
  double mass = 0;
  std::vector<std::uint8_t> flips(range.shell);
  for (Index index = range.begin; index < range.end; ++index) {
    unrank(index, flips);
    double chance = 1;
    for (const double probability : probabilities) chance *= 1 - probability;
    for (const int flip : flips) chance *= probabilities[flip] / (1 - probabilities[flip]);
    mass += chance;
  }
  return mass;
}

TEST(LikelihoodOrder, PutsTheWorstBitsFirstAndKeepsEqualsInOrder) {
  const LikelihoodOrder sorted = likelihood_order(std::vector{0.1, 1.0, 0.0, 0.1, 0.6});
  EXPECT_EQ(sorted.order, (Bytes{1, 4, 0, 3, 2}));
  EXPECT_EQ(sorted.flip_probabilities, (std::vector{1.0, 0.6, 0.1, 0.1, 0.0}));
  for (const double bad : {-0.1, 1.1, std::nan("")}) {
    EXPECT_THROW(likelihood_order(std::vector{0.1, bad}), std::invalid_argument);
  }
  EXPECT_THROW(likelihood_order(std::vector(257, 0.1)), std::invalid_argument);
}

TEST(Itinerary, WithoutProbabilitiesIsTheShellsInTurn) {
  const std::vector<Leg> legs = legs_of(Itinerary(256, 12));
  ASSERT_EQ(legs.size(), 13);
  EXPECT_EQ(legs[2].range, (Range{2, 0, 32'640}));
  EXPECT_EQ(legs[12].range, (Range{12, 0, kSaturated}));
  EXPECT_EQ(legs_of(Itinerary(3, 9)).size(), 4);
  EXPECT_THROW(Itinerary(256, -1), std::invalid_argument);
  EXPECT_THROW(Itinerary(3, 1, std::vector{0.2, 0.1}), std::invalid_argument);
}

TEST(Itinerary, CoversExactlyWithTheMassesThatBruteForceGives) {
  scheduler::Random random(1);
  for (int run = 0; run < 100; ++run) {
    const int bits = 1 + static_cast<int>(random.below(12));
    const auto max_distance = static_cast<int>(random.below(bits + 2));
    std::vector<double> probabilities(bits);
    for (double& probability : probabilities) probability = std::exp(-random.between(0.2, 7));
    std::ranges::sort(probabilities, std::greater{});
    const auto legs = legs_of(Itinerary(bits, max_distance, probabilities, 1 + random.below(8)));
    expect_exact_cover_best_first(legs, bits, max_distance);
    for (const auto& [range, mass] : legs) {
      ASSERT_NEAR(mass / mass_by_brute_force(range, probabilities), 1, 1e-6);
    }
  }
}

TEST(Itinerary, SurvivesCertaintiesAndSaturatedShells) {
  std::vector<double> mixed(256, 0);
  std::fill_n(mixed.begin(), 90, 0.01);
  std::fill_n(mixed.begin(), 30, 0.7);
  std::fill_n(mixed.begin(), 3, 1);
  for (const auto& probabilities : {mixed, std::vector(256, 0.0), std::vector(256, 1.0)}) {
    for (const int max_distance : {13, 256}) {
      const std::vector<Leg> legs = legs_of(Itinerary(256, max_distance, probabilities));
      expect_exact_cover_best_first(legs, 256, max_distance);
      EXPECT_LT(legs.size(), 200'000);
    }
  }
}

TEST(Itinerary, SevenFlipsInTheWorstBitsComeBeforeMostOfShellFive) {
  std::vector<double> probabilities(256, 0.004);
  std::fill_n(probabilities.begin(), 30, 0.25);
  const std::vector<Leg> legs = legs_of(Itinerary(256, 7, probabilities));
  const auto place = [&](Hit seed) {
    return std::ranges::find_if(legs, [&](const Leg& leg) { return seed.inside(leg.range); });
  };
  EXPECT_TRUE(place({7, binomial(30, 7) - 1}) < place({5, binomial(100, 5) - 1}));
}

TEST(Itinerary, CutsTheMedianAHundredfoldAndTriplesWhatABudgetFinds) {
  const simulator::OrderGain gain = simulator::order_gain();
  EXPECT_TRUE(std::isfinite(gain.median_by_shell));
  EXPECT_GT(gain.median_by_shell, 100 * gain.median_by_likelihood);
  EXPECT_GT(gain.found_by_shell, 0.01);
  EXPECT_GT(gain.found_by_likelihood, 3 * gain.found_by_shell);
}

}  // namespace
}  // namespace rbc
