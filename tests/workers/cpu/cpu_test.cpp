#include <gtest/gtest.h>

#include <algorithm>

#include "protocol/schemes/scheme.h"
#include "tests/scratch_folder.h"
#include "workers/backend/lease_board.h"
#include "workers/backend/measure.h"
#include "workers/cpu/thread_backend.h"

namespace rbc {
namespace {

using namespace std::chrono_literals;
using Ranges = std::vector<Range>;

class Board : public testing::Test {
 protected:
  void start(std::uint64_t id, std::uint64_t part, Ranges ranges, double priority = 0,
             bool exhaustive = false) {
    board_.start({LeaseId{id}, PartId{part}, part_, std::move(ranges), priority, exhaustive});
  }
  std::optional<LeaseBoard::Claim> claim(Index size, std::chrono::nanoseconds patience = 1h) {
    return board_.try_claim([=](const Part&, int) { return LeaseBoard::Portion{size, patience}; });
  }

  std::shared_ptr<const Part> part_ = std::make_shared<Part>();
  int wakes_ = 0;
  LeaseBoard board_{[this] { ++wakes_; }};
};

TEST_F(Board, AnUrgentLeaseOvertakesAtTheNextClaim) {
  start(1, 1, {{1, 0, 10}, {2, 0, 100}});
  EXPECT_EQ(claim(15)->ranges, (Ranges{{1, 0, 10}, {2, 0, 5}}));
  start(2, 2, {{1, 0, 3}}, 1);
  EXPECT_EQ(claim(15)->lease, LeaseId{2});
  EXPECT_EQ(claim(15)->ranges, (Ranges{{2, 5, 20}}));
}

TEST_F(Board, ASlowExecutorDoesNotHoldUpALeaseOrCountTwice) {
  start(1, 1, {{1, 0, 10}});
  const auto slow = claim(10, 0s);
  const auto second = claim(10);
  ASSERT_EQ(second->ranges, slow->ranges);
  board_.finish(*second, {}, 1ms);
  board_.finish(*slow, {}, 1s);
  const LeaseReport report = board_.collect().at(0);
  EXPECT_EQ(report.done, (Ranges{{1, 0, 10}}));
  EXPECT_EQ(report.busy, 1ms);
  EXPECT_TRUE(report.ended);
  EXPECT_TRUE(board_.collect().empty());
}

TEST_F(Board, AHitStopsItsPartAndNoOther) {
  start(1, 1, {{1, 0, 100}});
  start(2, 1, {{2, 0, 100}});
  start(3, 2, {{1, 0, 100}}, 0, true);
  board_.finish(*claim(10), {{1, 4}}, {});
  EXPECT_EQ(wakes_, 1);
  const auto reports = board_.collect();
  ASSERT_EQ(reports.size(), 2);
  EXPECT_TRUE(reports[0].ended && reports[1].ended && reports[1].done.empty());
  board_.finish(*claim(10), {{1, 4}}, {});
  EXPECT_EQ(claim(10)->ranges, (Ranges{{1, 10, 20}})) << "an exhaustive lease goes on";
}

TEST_F(Board, WhatIsHandedBackIsClaimedAgainAndWhatIsStoppedIsNot) {
  start(1, 1, {{1, 0, 100}});
  board_.hand_back(*claim(10));
  const auto running = claim(10);
  EXPECT_EQ(running->ranges, (Ranges{{1, 0, 10}}));
  board_.stop(LeaseId{1});
  EXPECT_FALSE(claim(10));
  EXPECT_TRUE(board_.collect().empty()) << "it ends when its last claim does";
  board_.finish(*running, {}, {});
  EXPECT_TRUE(board_.collect().at(0).ended);
}

/// A kernel that passes every index, or none.
template <bool Passes>
Kernel kernel_that_passes(const std::string& variant) {
  struct Sieve final : Scanner {
    void scan(Range range, std::vector<Index>& passes) const override {
      for (Index i = range.begin; Passes && i < range.end; ++i) passes.push_back(i);
    }
  };
  return {"sha1", variant,
          [](const Part&) -> std::unique_ptr<Scanner> { return std::make_unique<Sieve>(); }};
}

TEST(ThreadBackend, PassesOverABrokenKernelAndConfirmsEveryPass) {
  const Doorbell doorbell;
  std::string warning;
  const BackendHooks hooks{
      .confirm = matches,
      .plant = [](std::string_view scheme, const Seed& seed) { return plant(scheme, seed, 1); },
      .wake = [&] { doorbell.ring(); },
      .warn = [&](std::string_view text) { warning = text; }};
  const Kernel blind = kernel_that_passes<false>("blind");
  EXPECT_THROW(make_thread_backend("cpu", {blind}, place_threads(1), hooks)->prepare("sha1"),
               std::runtime_error);

  const auto backend =
      make_thread_backend("cpu", {blind, kernel_that_passes<true>("lax")}, place_threads(3), hooks);
  EXPECT_EQ(backend->prepare("sha1").kernel, "lax");
  EXPECT_EQ(warning, "the blind kernel of sha1 failed its self-test");
  const SearchSpace space;
  const Hit planted{2, 31'000};
  const auto part = std::make_shared<Part>(Part{space, plant("sha1", space.seed_at(planted), 1)});
  const LeaseTotals totals = run_lease(
      *backend, doorbell, {LeaseId{1}, PartId{1}, part, {space.shell(1), space.shell(2)}, 0, true});
  EXPECT_EQ(totals.hits, std::vector{planted});
  EXPECT_EQ(totals.candidates, 256 + 32'640);
}

TEST(Placement, ThreadsGetProcessorsOfTheirOwn) {
  const CpuSet all = place_threads(1).at(0);
  CpuSet shared_out;
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    const auto threads = place_threads(0, {rank, static_cast<int>(all.size())});
    ASSERT_EQ(threads.size(), 1);
    shared_out.insert(shared_out.end(), threads[0].begin(), threads[0].end());
  }
  std::sort(shared_out.begin(), shared_out.end());
  EXPECT_EQ(shared_out, all);
}

TEST(Placement, TheTightestQuotaCounts) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/slice/unit\n");
  root.write("sys/fs/cgroup/slice/unit/cpu.max", "max 100000\n");
  EXPECT_FALSE(cpu_quota(root.path()));
  root.write("sys/fs/cgroup/slice/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 2.5);

  root.write("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/job\n");
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1\n");
  EXPECT_FALSE(cpu_quota(root.path()));
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
}

}  // namespace
}  // namespace rbc
