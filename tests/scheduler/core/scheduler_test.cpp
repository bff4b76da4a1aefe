#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "scheduler/core/distances.h"
#include "scheduler/core/random.h"
#include "scheduler/core/tournament.h"
#include "tests/scheduler/core/harness.h"

namespace rbc::scheduler {
namespace {

using namespace std::chrono_literals;
using Ranges = std::vector<Range>;

constexpr Index kBall2 = 1 + 256 + 32'640;
constexpr Index kBall3 = kBall2 + 2'763'520;

bool says(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

TEST(Requests, ASeedWithinTwoFlipsTakesOneLease) {
  Harness pool;
  const WorkerId worker = pool.join();
  pool.join({{.scheme = "aes256", .rate = 1e6}});
  pool.submit({.max_distance = 5});
  const Grant grant = pool.take();
  EXPECT_EQ(grant.worker, worker);
  EXPECT_TRUE(grant.first_of_part);
  EXPECT_EQ(grant.ranges, (Ranges{{0, 0, 1}, {1, 0, 256}, {2, 0, 32'640}}));

  pool.wait(1ms);
  pool.report(grant,
              {.done = {{0, 0, 1}, {1, 0, 64}}, .hits = {{1, 7}}, .joules = 2, .ended = true});
  const Verdict verdict = pool.verdicts.at(0);
  EXPECT_EQ(verdict.outcome, Outcome::kFound);
  EXPECT_EQ(verdict.hits[0], (Hit{1, 7}));
  EXPECT_EQ(verdict.candidates, 65);
  EXPECT_EQ(verdict.elapsed, 1ms);
  EXPECT_EQ(verdict.joules, 2);
  EXPECT_EQ(pool.releases[grant.part], std::vector{worker});
  EXPECT_EQ(pool.records.at(0).end, LeaseEnd::kHit);
  EXPECT_TRUE(pool.grants.empty());
}

TEST(Requests, OnlyTheLeasesOwnRangesCountAndOnlyOnce) {
  Harness pool;
  pool.join();
  const WorkerId other = pool.join();
  const RequestId id = pool.submit({.max_distance = 3});
  const Grant grant = pool.take();
  const Report boast{.lease = grant.lease,
                     .done = {{1, 0, 9999}, {3, 0, 99}, {2, 9, 1}, {-1, 0, 5}}};
  pool.send(&Scheduler::on_report, other, boast);
  EXPECT_EQ(pool.scheduler.request(id).value_or(RequestView{}).candidates, 0);
  pool.report(grant, boast);
  pool.report(grant, boast);
  EXPECT_EQ(pool.scheduler.request(id).value_or(RequestView{}).candidates, 256);
  pool.finish(grant);
  pool.finish(grant);
  pool.finish_all();
  const Verdict verdict = pool.verdicts.at(0);
  EXPECT_EQ(verdict.outcome, Outcome::kExhausted);
  EXPECT_EQ(verdict.candidates, kBall3);
  EXPECT_EQ(verdict.workers.at(0).candidates + verdict.workers.at(1).candidates, kBall3);
}

TEST(Requests, ATrueHitCountsOutsideItsLeaseButNotPastTheDistance) {
  Harness pool;
  pool.join();
  pool.submit({.max_distance = 3});
  const Grant grant = pool.take();
  pool.report(grant, {.hits = {{4, 1}}});
  EXPECT_TRUE(pool.verdicts.empty());
  pool.report(grant, {.hits = {{3, 1}}});
  EXPECT_EQ(pool.verdicts.at(0).hits[0], (Hit{3, 1}));
}

TEST(Requests, AHitAtTheDeadlineIsTooLate) {
  Harness pool;
  pool.join();
  pool.submit({.max_distance = 2, .deadline = 5ms});
  pool.now += 5ms;
  pool.finish(pool.take(), {{2, 0}});
  ASSERT_EQ(pool.verdicts.size(), 1);
  EXPECT_EQ(pool.verdicts[0].outcome, Outcome::kDeadlineMissed);
  EXPECT_TRUE(says(pool.verdicts[0].reason, "shell 2"));
}

TEST(Requests, AnExhaustiveSearchGoesOnAfterItsHitAndKeepsItAtTheDeadline) {
  Harness pool;
  pool.join();
  pool.submit({.max_distance = 2, .exhaustive = true});
  const Grant small = pool.take();
  pool.report(small, {.done = {{0, 0, 1}}, .hits = {{0, 0}}});
  EXPECT_TRUE(pool.verdicts.empty());
  pool.finish(small);
  EXPECT_EQ(pool.verdicts.at(0).candidates, kBall2);

  pool.submit({.max_distance = 20, .deadline = 100ms, .exhaustive = true});
  pool.finish(pool.take(), {{1, 3}});
  pool.wait(100ms);
  EXPECT_EQ(pool.verdicts.at(1).outcome, Outcome::kFound);
}

TEST(Requests, AllPartsMustBeFoundAndOneExhaustedPartEndsTheRest) {
  Harness pool;
  pool.join();
  const RequestSpec halves{.bits = 128, .max_distance = 1, .parts = {{}, {}}};
  pool.submit(halves);
  pool.finish(pool.take(), {{1, 5}});
  EXPECT_TRUE(pool.verdicts.empty());
  pool.finish(pool.take(), {{0, 0}});
  EXPECT_EQ(pool.verdicts.at(0).hits, (std::vector<std::optional<Hit>>{Hit{1, 5}, Hit{0, 0}}));

  pool.submit(halves);
  pool.finish(pool.take());
  EXPECT_EQ(pool.verdicts.at(1).outcome, Outcome::kExhausted);
  EXPECT_EQ(pool.verdicts.at(1).candidates, 129);
  EXPECT_TRUE(pool.releases.contains(pool.take().part));
}

TEST(Requests, WaitForAWorkerWithTheirScheme) {
  Harness pool;
  pool.join();
  pool.submit({.scheme = "p256", .deadline = 1s});
  pool.submit({.scheme = "p256"});
  pool.wait(1s);
  EXPECT_TRUE(says(pool.verdicts.at(0).reason, "no ready worker has the scheme p256"));
  EXPECT_EQ(pool.verdicts.at(0).waited, 1s);
  EXPECT_TRUE(pool.grants.empty());
  const WorkerId able = pool.join({{.scheme = "p256", .rate = 1e5}});
  EXPECT_EQ(pool.take().worker, able);
}

TEST(Requests, ReportsAfterAWithdrawalAreAccountedAsWaste) {
  Harness pool;
  pool.join();
  const RequestId id = pool.submit({.max_distance = 2});
  pool.send(&Scheduler::on_request_withdrawn, id, Outcome::kCancelled, "gone");
  EXPECT_EQ(pool.verdicts.at(0).outcome, Outcome::kCancelled);
  pool.wait(3ms);
  pool.finish(pool.take());
  EXPECT_EQ(pool.records.at(0).end, LeaseEnd::kCancelled);
  EXPECT_EQ(pool.records.at(0).wasted, kBall2);
  EXPECT_EQ(pool.records.at(0).cancel_latency, 3ms);
  EXPECT_EQ(pool.scheduler.census().parts + pool.scheduler.census().leases, 0);
}

TEST(Admission, EachLimitNamesItself) {
  Harness pool({.max_requests = 3,
                .tenants = {{"a", {.max_in_flight = 1, .max_distance = 3, .max_deadline = 30s}}}});
  const auto refusal = [&](const RequestSpec& spec, const char* words, bool curable) {
    pool.verdicts.clear();
    pool.submit(spec);
    const Verdict& verdict = pool.verdicts.at(0);
    return verdict.outcome == Outcome::kRejected && says(verdict.reason, words) &&
           verdict.retry_after.has_value() == curable;
  };
  EXPECT_TRUE(refusal({.tenant = "a", .max_distance = 4}, "max_distance 3", false));
  EXPECT_TRUE(refusal({.tenant = "a", .deadline = 31s}, "deadline of 30s", false));
  EXPECT_TRUE(refusal({.bits = 257}, "bits", false));
  EXPECT_TRUE(refusal({.parts = {}}, "one part", false));
  EXPECT_TRUE(refusal({.bits = 2, .parts = {{{0.1, 0.2}}}}, "descending", false));
  pool.submit({.tenant = "a"});
  EXPECT_TRUE(refusal({.tenant = "a"}, "1 requests in flight", true));
  pool.submit({});
  pool.submit({});
  EXPECT_TRUE(refusal({}, "queue is full", true));

  pool.send(&Scheduler::on_settings, Settings{});
  pool.submit({.tenant = "a", .max_distance = 4});
  EXPECT_EQ(pool.scheduler.requests_in_flight(), 4);
}

TEST(Admission, ARateLimitSaysExactlyWhenToRetry) {
  Harness pool({.tenants = {{"", {.max_rate = 10, .burst = 2}}}});
  for (int i = 0; i < 3; ++i) pool.submit({});
  ASSERT_EQ(pool.verdicts.size(), 1);
  const Duration retry = pool.verdicts[0].retry_after.value_or(0s);
  EXPECT_NEAR(in_seconds(retry), 0.1, 1e-4);
  pool.wait(retry - 1ms);
  pool.submit({});
  pool.wait(1ms);
  pool.submit({});
  EXPECT_EQ(pool.verdicts.size(), 2);
  EXPECT_EQ(pool.scheduler.requests_in_flight(), 3);
}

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

TEST(Workers, GetOnlyTinyProbesUntilTheyHaveFoundOne) {
  Harness pool;
  const WorkerId id{9};
  pool.submit({});
  pool.send(
      &Scheduler::on_worker_joined,
      WorkerSpec{id, "new", {{.scheme = "md5", .rate = 1e7}, {.scheme = "aes256", .rate = 1e7}}});
  ASSERT_EQ(pool.grants.size(), 1);
  const Grant probe = pool.grants[0];
  EXPECT_LE(Harness::size_of(probe), 1000);
  EXPECT_TRUE(pool.planted.at(probe.part).inside(probe.ranges.at(0)));
  EXPECT_EQ(pool.state_of(id), WorkerState::kProbing);
  pool.pass_probes();
  EXPECT_EQ(pool.planted.size(), 2);
  EXPECT_EQ(pool.state_of(id), WorkerState::kReady);
  EXPECT_NE(pool.take().request, RequestId{});
}

TEST(Workers, OneThatMissesAProbeIsQuarantinedUntilResumed) {
  Harness pool({.probe_interval = 1s});
  const WorkerId worker = pool.join();
  while (pool.grants.empty()) pool.wait(10ms);
  pool.finish(pool.take());
  EXPECT_TRUE(says(pool.quarantines.at(0), "missed a planted aes256 seed"));
  pool.submit({});
  pool.wait(5s);
  EXPECT_EQ(pool.state_of(worker), WorkerState::kQuarantined);
  EXPECT_TRUE(pool.grants.empty());
  pool.send(&Scheduler::on_resume, worker);
  EXPECT_EQ(pool.state_of(worker), WorkerState::kProbing);
  pool.pass_probes();
  EXPECT_EQ(pool.take().worker, worker);
}

TEST(Workers, WhatALiarSearchedIsSearchedAgain) {
  Harness pool;
  const WorkerId liar = pool.join();
  pool.submit({.max_distance = 3});
  pool.finish(pool.take());
  pool.report(pool.take(), {.false_hit = true});
  EXPECT_EQ(pool.state_of(liar), WorkerState::kQuarantined);
  pool.grants.clear();
  const WorkerId honest = pool.join();
  EXPECT_EQ(pool.grants.at(0).ranges.at(0), (Range{0, 0, 1}));
  pool.finish_all();
  ASSERT_EQ(pool.verdicts.at(0).workers.size(), 1);
  EXPECT_EQ(pool.verdicts[0].workers[0].worker, honest);
  EXPECT_EQ(pool.verdicts[0].candidates, kBall3);
}

TEST(Workers, WhatALostOneHadNotReportedGoesToAnother) {
  Harness pool;
  pool.join();
  pool.join();
  pool.submit({.max_distance = 2});
  const Grant lost = pool.take();
  pool.report(lost, {.done = {{0, 0, 1}, {1, 0, 256}, {2, 100, 200}}});
  pool.send(&Scheduler::on_worker_lost, lost.worker);
  EXPECT_EQ(pool.records.at(0).end, LeaseEnd::kWorkerLost);
  const Grant again = pool.take();
  EXPECT_EQ(again.ranges, (Ranges{{2, 0, 100}, {2, 200, 32'640}}));
  pool.finish(again);
  EXPECT_TRUE(pool.records.at(1).reissue);
  EXPECT_EQ(pool.verdicts.at(0).candidates, kBall2);
  EXPECT_EQ(pool.releases[lost.part], std::vector{again.worker});
}

TEST(Workers, ASilentOneLosesItsLeasesAndComesBackByItself) {
  Harness pool;
  const WorkerId worker = pool.join();
  pool.submit({.max_distance = 2});
  const Grant grant = pool.take();
  pool.wait(299ms);
  EXPECT_EQ(pool.state_of(worker), WorkerState::kReady);
  pool.wait(1ms);
  EXPECT_EQ(pool.state_of(worker), WorkerState::kStalled);
  EXPECT_EQ(pool.revoked, std::vector{grant.lease});
  EXPECT_EQ(pool.records.at(0).end, LeaseEnd::kStalled);
  pool.report(grant, {.ended = true});
  EXPECT_EQ(pool.state_of(worker), WorkerState::kStalled);
  pool.pass_probes();
  EXPECT_EQ(pool.state_of(worker), WorkerState::kReady);
  EXPECT_EQ(pool.take().ranges, grant.ranges);
  EXPECT_TRUE(pool.quarantines.empty());
}

TEST(Workers, LateWorkOfAStalledOneStillCounts) {
  Harness pool;
  pool.join();
  pool.submit({.max_distance = 2});
  const Grant grant = pool.take();
  pool.wait(400ms);
  pool.finish(grant);
  EXPECT_EQ(pool.verdicts.at(0).candidates, kBall2);
  EXPECT_EQ(pool.state_of(grant.worker), WorkerState::kReady);
}

TEST(Workers, AStarvedLeaseIsNoStallWhileAnotherMakesProgress) {
  Harness pool;
  const WorkerId worker = pool.join();
  pool.submit({.max_distance = 5});
  pool.reach_shell(5);
  pool.grants.clear();
  for (int i = 0; i < 10; ++i) {
    pool.submit({});
    pool.wait(100ms);
    pool.finish(pool.take());
  }
  EXPECT_EQ(pool.state_of(worker), WorkerState::kReady);
  EXPECT_TRUE(pool.revoked.empty());
}

TEST(Workers, AStragglersWorkIsCopiedToAnIdleOne) {
  Harness pool;
  pool.join();
  pool.join();
  pool.submit({.max_distance = 3, .deadline = 200ms});
  const Grant slow = pool.take();
  while (pool.verdicts.empty()) {
    std::erase_if(pool.grants, [&](const Grant& grant) { return grant.worker == slow.worker; });
    pool.grants.empty() ? pool.wait(1ms) : pool.finish(pool.take());
  }
  EXPECT_EQ(pool.verdicts[0].outcome, Outcome::kExhausted);
  EXPECT_EQ(pool.verdicts[0].candidates, kBall3);
  EXPECT_EQ(pool.revoked.at(0), slow.lease);
}

TEST(Workers, OneThatHandsEverythingBackIsSentTheDataAgainAndThenRested) {
  Harness pool;
  const WorkerId worker = pool.join();
  pool.submit({});
  for (int i = 0; i < 100 && pool.grants.at(0).request != RequestId{}; ++i) {
    EXPECT_TRUE(pool.grants[0].first_of_part);
    pool.report(pool.take(), {.ended = true});
  }
  EXPECT_EQ(pool.state_of(worker), WorkerState::kStalled);
}

TEST(Workers, ADrainedOneFinishesWhatItHoldsAndGetsNoMore) {
  Harness pool;
  const WorkerId worker = pool.join();
  pool.submit({.max_distance = 3, .deadline = 100s});
  pool.send(&Scheduler::on_drain, worker);
  EXPECT_EQ(pool.state_of(worker), WorkerState::kDraining);
  pool.finish(pool.take());
  pool.wait(30s);
  EXPECT_EQ(pool.state_of(worker), WorkerState::kDrained);
  EXPECT_TRUE(pool.grants.empty());
  pool.send(&Scheduler::on_resume, worker);
  pool.pass_probes();
  pool.finish_all();
  EXPECT_EQ(pool.verdicts.at(0).candidates, kBall3);
}

TEST(Workers, TheObjectiveCanChangeWhileTheyRun) {
  Harness pool;
  const WorkerId fast = pool.join({{.scheme = "aes256", .rate = 1e8, .watts = 500}});
  const WorkerId thrifty = pool.join({{.scheme = "aes256", .rate = 5e7, .watts = 20}});
  for (const auto& [objective, chosen] :
       {std::pair(Objective::kEnergy, thrifty), std::pair(Objective::kLatency, fast)}) {
    pool.send(&Scheduler::on_settings, Settings{.objective = objective});
    pool.submit({});
    EXPECT_EQ(pool.grants.at(0).worker, chosen);
    pool.finish_all();
  }
}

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
