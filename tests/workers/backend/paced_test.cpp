#include "workers/backend/paced.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <thread>
#include <utility>

#include "support/units.h"
#include "workers/backend/measure.h"

// A busy host can only make a paced back end slower, so these tests bound its speed from above.
// How close it comes to the pace is measured in tests/bench/apu.
namespace rbc {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// What the test tells the inner back end, and sees of it.
struct Script {
  Hit planted{9, 0};
  std::chrono::nanoseconds time_per_candidate{};
  /// How long a report takes to come back, as from another host.
  std::chrono::nanoseconds latency{};
  std::atomic<bool> broken = false;
  std::atomic<int> released = 0;
  std::atomic<Index> largest_slice = 0;
};

/// Has searched a lease by the time that it is collected.
class Scripted final : public Backend {
 public:
  Scripted(Script& script, BackendHooks hooks) : script_(script), hooks_(std::move(hooks)) {}

  [[nodiscard]] std::string name() const override { return "scripted"; }
  [[nodiscard]] std::string description() const override { return "1 script"; }
  [[nodiscard]] std::vector<std::string> schemes() const override { return {"sha1"}; }
  Capability prepare(const std::string& /*scheme*/) override { return {"only", 64}; }
  void stop(LeaseId /*lease*/) override {}
  void release(PartId /*part*/) override { ++script_.released; }

  void start(Lease lease) override {
    LeaseReport& report = reports_.emplace_back(LeaseReport{lease.id, lease.ranges});
    Index size = 0;
    for (const Range& range : lease.ranges) {
      if (script_.planted.inside(range)) report.hits.push_back(script_.planted);
      size += range.size();
    }
    script_.largest_slice = std::max<Index>(script_.largest_slice, size);
    report.busy = size * script_.time_per_candidate;
    report.ended = true;
    std::this_thread::sleep_for(report.busy + script_.latency);
    hooks_.wake();
  }

  std::vector<LeaseReport> collect() override {
    if (script_.broken) throw std::runtime_error("the script broke");
    return std::exchange(reports_, {});
  }

 private:
  Script& script_;
  BackendHooks hooks_;
  std::vector<LeaseReport> reports_;
};

class Paced : public testing::Test {
 protected:
  void make(double pace) {
    backend_ = paced(
        pace, {.wake = [this] { doorbell_.ring(); }},
        [this](const BackendHooks& hooks) { return std::make_unique<Scripted>(script_, hooks); });
  }

  static Lease lease(std::uint64_t id, Range range, double priority = 0, bool exhaustive = false) {
    const auto part = std::make_shared<Part>(Part{SearchSpace(), {.scheme = "sha1"}});
    return {LeaseId{id}, PartId{id}, part, {range}, priority, exhaustive};
  }

  /// Collects until `met`, which must take less than 20 s.
  void collect_until(const std::function<bool()>& met) {
    for (const auto limit = Clock::now() + 20s; !met();) {
      ASSERT_TRUE(Clock::now() < limit);
      doorbell_.wait(1ms);
      for (const LeaseReport& report : backend_->collect()) {
        Seen& seen = seen_[static_cast<std::uint64_t>(report.lease)];
        ASSERT_FALSE(seen.ended);
        for (const Range& range : report.done) seen.candidates += range.size();
        seen.ended = report.ended;
      }
    }
  }

  struct Seen {
    Index candidates = 0;
    bool ended = false;
  };

  Script script_;
  Doorbell doorbell_;
  std::unique_ptr<Backend> backend_;
  std::map<std::uint64_t, Seen> seen_;
};

constexpr Range kEndless{6, 0, 300'000'000'000};

TEST_F(Paced, SpeaksForTheInnerBackEndAndSaysThatItIsPaced) {
  make(2e7);
  EXPECT_EQ(backend_->name(), "scripted");
  EXPECT_EQ(backend_->description(), "1 script, paced to 20.0M/s");
  EXPECT_EQ(backend_->schemes(), std::vector<std::string>{"sha1"});
  EXPECT_EQ(backend_->prepare("sha1").granularity, 64U);
}

TEST_F(Paced, RefusesPacesThatItCannotHold) {
  for (const double pace : {0.0, -1.0, 999.0, 1e16, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THROW(make(pace), std::invalid_argument) << pace;
  }
}

TEST_F(Paced, IsNeverAheadOfItsPaceEvenAfterIdling) {
  make(1e6);
  doorbell_.wait(50ms);
  const auto began = Clock::now();
  backend_->start(lease(1, {5, 7, 100'007}));
  collect_until([&] {
    EXPECT_LE(static_cast<double>(seen_[1].candidates), 1e6 * to_seconds(Clock::now() - began));
    return seen_[1].ended;
  });
  EXPECT_EQ(seen_[1].candidates, 100'000U);
  EXPECT_GE(to_seconds(Clock::now() - began), 0.0999);
}

TEST_F(Paced, CountsTheWaitingAsBusy) {
  make(1e6);
  const LeaseTotals totals = run_lease(*backend_, doorbell_, lease(1, {5, 0, 50'000}));
  EXPECT_GE(to_seconds(totals.busy), 0.0499);
  EXPECT_LE(totals.busy.count(), totals.elapsed.count());
}

TEST_F(Paced, OwnsUpToAnInnerBackEndThatIsSlowerAndKeepsItsSlicesShort) {
  script_.time_per_candidate = 10us;
  make(1e12);
  const LeaseTotals totals = run_lease(*backend_, doorbell_, lease(1, {5, 0, 5000}));
  EXPECT_EQ(totals.candidates, 5000U);
  EXPECT_LE(totals.busy_rate(), 1e5);
  EXPECT_LE(script_.largest_slice, 400U);
}

TEST_F(Paced, MakesUpForLatencyWithLargerSlices) {
  script_.latency = 10ms;
  make(1e6);
  EXPECT_EQ(run_lease(*backend_, doorbell_, lease(1, {5, 0, 100'000})).candidates, 100'000U);
  EXPECT_GE(script_.largest_slice, 9000U);
}

TEST_F(Paced, AHitEndsALeaseUnlessItIsExhaustive) {
  script_.planted = {6, 12'345};
  make(1e6);
  const LeaseTotals stopped = run_lease(*backend_, doorbell_, lease(1, kEndless));
  EXPECT_TRUE(stopped.hits == std::vector{script_.planted});
  EXPECT_GT(stopped.candidates, 12'345U);
  const LeaseTotals whole = run_lease(*backend_, doorbell_, lease(2, {6, 0, 30'000}, 0, true));
  EXPECT_TRUE(whole.hits == std::vector{script_.planted});
  EXPECT_EQ(whole.candidates, 30'000U);
}

TEST_F(Paced, AnUrgentLeaseOvertakesAndTheOtherResumes) {
  make(1e6);
  backend_->start(lease(1, kEndless));
  collect_until([&] { return seen_[1].candidates > 0; });
  backend_->start(lease(2, {3, 0, 10'000}, 1));
  collect_until([&] { return seen_[2].ended; });
  EXPECT_EQ(seen_[2].candidates, 10'000U);
  const Index before = seen_[1].candidates;
  collect_until([&] { return seen_[1].candidates > before; });
  EXPECT_FALSE(seen_[1].ended);
}

TEST_F(Paced, StopAndReleaseEndLeasesAndReachTheInnerBackEnd) {
  make(1e6);
  backend_->start(lease(1, kEndless));
  backend_->start(lease(2, kEndless));
  collect_until([&] { return seen_[1].candidates > 0; });
  backend_->stop(LeaseId{1});
  collect_until([&] { return seen_[1].ended && seen_[2].candidates > 0; });
  backend_->release(PartId{2});
  collect_until([&] { return seen_[2].ended && script_.released == 1; });
}

TEST_F(Paced, PassesOnAFailureOfTheInnerBackEnd) {
  script_.broken = true;
  make(1e6);
  backend_->start(lease(1, kEndless));
  EXPECT_THROW(collect_until([] { return false; }), std::runtime_error);
}

}  // namespace
}  // namespace rbc
