#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "protocol/space/combinadic.h"
#include "protocol/space/interval_set.h"
#include "protocol/space/search_space.h"

namespace rbc {
namespace {

TEST(Binomial, IsExactUntilItSaturates) {
  EXPECT_EQ(binomial(256, 5), 8'809'549'056);
  EXPECT_EQ(binomial(256, 11), 6'235'568'072'914'502'400);
  EXPECT_EQ(binomial(256, 12), kSaturated);
  EXPECT_EQ(binomial(256, 254), 32'640);
  EXPECT_EQ(binomial(3, 4), 0);
  EXPECT_EQ(ball_size(256, 2), 32'897);
  EXPECT_EQ(ball_size(10, 256), 1024);
  EXPECT_EQ(ball_size(64, 64), kSaturated);
}

// Colexicographic order is the order of the patterns read as numbers.
TEST(SearchSpace, IndicesCountThePatternsOfEachShellInNumericOrder) {
  constexpr int kBits = 13;
  const SearchSpace space(Seed{}, kBits);
  std::array<Index, kBits + 1> next{};
  for (unsigned pattern = 0; pattern < 1U << kBits; ++pattern) {
    const int shell = std::popcount(pattern);
    const Hit place{shell, next[shell]++};
    const Seed seed{{static_cast<std::uint8_t>(pattern), static_cast<std::uint8_t>(pattern >> 8)}};
    ASSERT_EQ(space.seed_at(place), seed);
    ASSERT_EQ(space.locate(seed), place);
  }
  for (int shell = 0; shell <= kBits; ++shell) EXPECT_EQ(space.shell(shell).end, next[shell]);
}

TEST(SearchSpace, RoundTripsInEveryShellUnderAnOrder) {
  std::mt19937_64 random(1);
  Bytes order(kSeedBits);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  const Seed reference{{1, 2, 3}};
  const SearchSpace space(reference, kSeedBits, order);
  for (int shell = 0; shell <= kSeedBits; ++shell) {
    const Index size = space.shell(shell).end;
    for (const Index index : {Index{0}, random() % size, size - 1}) {
      const Seed seed = space.seed_at({shell, index});
      ASSERT_EQ(hamming_distance(seed, reference), shell);
      ASSERT_EQ(space.locate(seed), (Hit{shell, index}));
    }
  }
  EXPECT_NE(space.seed_at({1, 7}).bit(order[7]), reference.bit(order[7]));
}

TEST(SearchSpace, RefusesWhatIsNotAPermutationOfItsBits) {
  for (const Bytes& order : {Bytes{0, 1}, Bytes{0, 1, 1}, Bytes{0, 1, 3}, Bytes{0, 1, 2, 3}}) {
    EXPECT_THROW(SearchSpace(Seed{}, 3, order), std::invalid_argument);
  }
  EXPECT_THROW(SearchSpace(Seed{}, 257), std::invalid_argument);
  EXPECT_FALSE(SearchSpace(Seed{}, 3).contains(Range{2, 0, 4}));
}

using Points = std::set<std::pair<int, Index>>;

Points points_of(const std::vector<Range>& ranges) {
  Points points;
  for (const Range& range : ranges) {
    for (Index i = range.begin; i < range.end; ++i)
      EXPECT_TRUE(points.emplace(range.shell, i).second);
  }
  return points;
}

TEST(IntervalSet, AgreesWithASetOfPoints) {
  std::mt19937_64 random(2);
  IntervalSet set;
  Points model;
  for (int step = 0; step < 3000; ++step) {
    const Index begin = random() % 60;
    const Range range{static_cast<int>(random() % 3), begin, begin + random() % 9};
    Points present;
    Points missing;
    for (const auto& point : points_of({range}))
      (model.contains(point) ? present : missing).insert(point);
    ASSERT_EQ(points_of(set.present(range)), present);
    ASSERT_EQ(points_of(set.missing(range)), missing);
    ASSERT_EQ(set.contains(range), missing.empty());
    if (random() % 2 == 0) {
      ASSERT_EQ(set.insert(range), missing.size());
      model.merge(missing);
    } else {
      ASSERT_EQ(set.erase(range), present.size());
      for (const auto& point : present) model.erase(point);
    }
    ASSERT_EQ(points_of(set.ranges()), model);
    ASSERT_EQ(set.size(), model.size());
  }
}

}  // namespace
}  // namespace rbc
