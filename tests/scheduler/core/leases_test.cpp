#include <gtest/gtest.h>

#include <cmath>

#include "tests/scheduler/core/harness.h"

namespace rbc::scheduler {
namespace {

using namespace std::chrono_literals;

TEST(Leases, AreSizedInTimeInWholeBatchesWithOneHeldReady) {
  Harness pool;
  pool.join({{.scheme = "aes256", .rate = 1e8, .granularity = 65'536}});
  pool.submit({.max_distance = 5});
  pool.reach_shell(5);
  ASSERT_EQ(pool.grants.size(), 2);
  EXPECT_GT(pool.grants[0].priority, pool.grants[1].priority);
  for (const Grant& grant : pool.grants) {
    EXPECT_FALSE(grant.first_of_part);
    EXPECT_EQ(Harness::size_of(grant) % 65'536, 0);
    EXPECT_NEAR(static_cast<double>(Harness::size_of(grant)), 5e6, 1e5);
  }
}

TEST(Leases, FollowTheRateOfTheirShell) {
  Harness pool;
  pool.join({{.scheme = "p256", .shell_rates = {1e4, 1e5, 1e7, 1e8, 1e8, 1e9}}});
  EXPECT_EQ(pool.scheduler.reach("p256", 20s), 5);
  EXPECT_EQ(pool.scheduler.reach("p256", 5s), 4);
  EXPECT_EQ(pool.scheduler.reach("aes256", 5s), std::nullopt);
  pool.submit({.scheme = "p256", .max_distance = 5});
  pool.reach_shell(5);
  EXPECT_NEAR(static_cast<double>(Harness::size_of(pool.take())), 5e7, 1e6);
}

TEST(Leases, AWrongCalibrationIsUnlearned) {
  for (const double declared : {1e4, 1e10, 0.0, std::nan("")}) {
    Harness pool;
    const WorkerId worker = pool.join({{.scheme = "aes256", .rate = declared}});
    pool.submit({.max_distance = 6});
    for (int i = 0; i < 150; ++i) pool.finish(pool.take());
    EXPECT_NEAR(pool.scheduler.worker(worker).value_or(WorkerView{}).schemes.at(0).rate, 1e8, 5e6);
  }
}

TEST(Leases, ANewRequestOvertakesALongSearchWhateverItsProbabilities) {
  Harness pool;
  pool.join();
  std::vector<double> sure(256, 0.001);
  std::fill_n(sure.begin(), 40, 0.5);
  pool.submit({.max_distance = 9, .parts = {{sure}}});
  for (Index searched = 0; searched < 2 * kBall3;) {
    const Grant grant = pool.take();
    searched += Harness::size_of(grant);
    pool.finish(grant);
  }
  const Grant running = pool.take();
  pool.grants.clear();
  const RequestId urgent = pool.submit({.max_distance = 5});
  const Grant grant = pool.take();
  EXPECT_EQ(grant.request, urgent);
  EXPECT_GT(grant.priority, running.priority);
}

TEST(Leases, TheBaselineSplitsEachShellOfTheOldestRequestEqually) {
  Harness pool({.policy = Policy::kFirstComeFirstServed});
  pool.join();
  pool.join({{.scheme = "aes256", .rate = 1e3}});
  const RequestId first = pool.submit({.max_distance = 2});
  pool.submit({});
  pool.reach_shell(2);
  ASSERT_EQ(pool.grants.size(), 2);
  EXPECT_EQ(pool.grants[0].ranges, (Ranges{{2, 0, 16'320}}));
  EXPECT_EQ(pool.grants[1].ranges, (Ranges{{2, 16'320, 32'640}}));
  EXPECT_EQ(pool.grants[1].request, first);
}

}  // namespace
}  // namespace rbc::scheduler
