#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "scheduler/core/distances.h"
#include "scheduler/core/random.h"
#include "scheduler/core/tournament.h"

namespace rbc::scheduler {
namespace {

TEST(Distances, AreLearnedWithoutBiasFromSearchesThatWereCutShort) {
  Distances distances;
  for (int i = 0; i < 1000; ++i) {
    distances.observe_hit(1);
    distances.observe_miss(2, 0);  // It says nothing of shell 2.
    distances.observe_hit(2);
    distances.observe_miss(3, 0.5);
  }
  EXPECT_LT(distances.chance_in(0), 0.01);
  EXPECT_NEAR(distances.chance_in(1), 0.25, 0.01);
  EXPECT_NEAR(distances.chance_in(2), 0.5, 0.01);

  distances.configure(std::vector{0.5, 0.25, 0.05});
  EXPECT_DOUBLE_EQ(distances.chance_in(1), 0.5);
  EXPECT_DOUBLE_EQ(distances.chance_in(2), 0.2);
  EXPECT_GT(distances.chance_in(3), 0);
}

TEST(Tournament, AgreesWithAScan) {
  struct Entry {
    int value = std::numeric_limits<int>::max();
    bool operator==(const Entry&) const = default;
    bool operator<(const Entry& other) const { return value < other.value; }
  };
  Random random(1);
  Tournament<Entry> tournament;
  std::vector<Entry> entries(100);
  for (std::size_t step = 1; step < 2000; ++step) {
    const std::size_t place = random.below(std::min(step, entries.size()));
    const Entry entry = random.chance(0.2) ? Entry{} : Entry{static_cast<int>(random.below(999))};
    tournament.set(place, entry);
    entries[place] = {};
    ASSERT_EQ(tournament.least_except(place).value,
              std::ranges::min(entries, {}, &Entry::value).value);
    entries[place] = entry;
    ASSERT_EQ(tournament.least().value, std::ranges::min(entries, {}, &Entry::value).value);
  }
}

}  // namespace
}  // namespace rbc::scheduler
