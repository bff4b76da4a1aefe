// Prints the figures of docs/scheduling.md: scheduler_bench [service|speed|faults [RUNS]]

#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <string_view>

#include "scheduler/core/seconds.h"
#include "tests/scheduler/simulator/experiments.h"

namespace rbc::simulator {
namespace {

using scheduler::Objective;
using scheduler::Policy;

void print_service() {
  std::puts("Simulated. Mixed load, likeliest first against first come first served:");
  for (const double rate : {10, 20, 30, 50, 100}) {
    const Service ours = mixed_load(Policy::kLikeliestFirst, rate, 20'000);
    const Service baseline = mixed_load(Policy::kFirstComeFirstServed, rate, 20'000);
    std::printf("  %3.0f/s: found %.2f%% against %.2f%%, median %.2f ms against %.2f ms\n", rate,
                100 * ours.found, 100 * baseline.found, 1e3 * ours.median, 1e3 * baseline.median);
  }
  const Service flooded = flood();
  std::printf("Tenfold flood: %.2f%% of genuine requests found, p99 %.1f ms\n", 100 * flooded.found,
              1e3 * flooded.p99);
  for (const double calibration : {1, 4}) {
    std::printf(
        "One-second shell over ideal, calibration off %.0f-fold: %.4f (1000:1), %.4f "
        "(1000:100:10:1)\n",
        calibration, finish_over_ideal({1000, 1}, calibration),
        finish_over_ideal({1000, 100, 10, 1}, calibration));
  }
  for (const auto& [first, second] : {std::pair(5, 5), std::pair(3, 5), std::pair(5, 3)}) {
    std::printf("Weights 3:1 at distances %d and %d: the first tenant gets %.1f%%\n", first, second,
                100 * share_of_first(3, first, 1, second));
  }
  for (const double rate : {0.1, 1.0, 2.0}) {
    const EnergyUse thrifty = energy_use(Objective::kEnergy, rate);
    const EnergyUse quick = energy_use(Objective::kLatency, rate);
    std::printf("Energy objective at %.1f/s: %.1f%% of the joules, %d misses against %d\n", rate,
                100 * thrifty.joules / quick.joules, thrifty.missed, quick.missed);
  }
}

/// Poisson arrivals at distances 0 to 3, of which nothing is kept.
class Stream : public Workload {
 public:
  Stream(int requests, double rate) : left_(requests), gap_(1 / rate) {}

  std::optional<Arrival> next() override {
    if (left_-- == 0) return std::nullopt;
    at_ += random_.exponential(gap_);
    return arrival_at(at_, seed_at_distance(random_, 256, static_cast<int>(random_.below(4))), 3,
                      20);
  }
  std::optional<Arrival> on_verdict(const Arrival&, const scheduler::Verdict&) override {
    return std::nullopt;
  }

 private:
  int left_;
  double gap_;
  double at_ = 0;
  Random random_{1};
};

/// Prints and returns the CPU time of a simulation per lease.
double time_run(const char* what, const Pool& pool, Workload& workload) {
  const std::clock_t start = std::clock();
  const Result result = simulate(pool, workload);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  const auto leases = static_cast<double>(result.leases);
  std::printf("  %-44s %6.2f s, %8.0f leases, %7.0f leases/s\n", what, seconds, leases,
              leases / seconds);
  return seconds / leases;
}

double time_stream(const char* what, int workers, double rate_each, int requests, double rate) {
  Stream stream(requests, rate);
  return time_run(what, uniform_pool(workers, rate_each), stream);
}

/// Bursts that fill the queue to `queued`, 200,000 requests in all.
double time_queue(const char* what, int queued) {
  class Bursts : public Stream {
   public:
    explicit Bursts(int size) : Stream(200'000, 1e12), size_(size) {}
    std::optional<Arrival> next() override {
      std::optional<Arrival> arrival = Stream::next();
      if (arrival) arrival->at = std::chrono::seconds(10) * (sent_++ / size_);
      return arrival;
    }

   private:
    int size_;
    int sent_ = 0;
  } bursts(queued);
  return time_run(what, uniform_pool(10, 1e8), bursts);
}

void print_speed() {
  std::puts("CPU time of scheduler and simulator together:");
  time_stream("10,000 requests, 100 workers of 1e8/s", 100, 1e8, 10'000, 1000);
  time_stream("100,000 requests, 100 workers of 1e8/s", 100, 1e8, 100'000, 1000);
  time_stream("100,000 requests, 100 workers of 1e7/s", 100, 1e7, 100'000, 1000);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("  peak memory %ld MB\n", usage.ru_maxrss / 1024);
  const double short_queue = time_queue("1,000 queued requests", 1000);
  const double long_queue = time_queue("10,000 queued requests", 10'000);
  const double few = time_stream("1,000 workers, half busy", 1000, 1e8, 100'000, 1e5);
  const double many = time_stream("10,000 workers, half busy", 10'000, 1e8, 100'000, 1e6);
  std::printf(
      "Time per lease grows %.2f-fold with the queue and %.2f-fold with the workers; the "
      "logarithm grows 1.33-fold\n",
      long_queue / short_queue, many / few);
}

int run_faults(std::uint64_t runs) {
  int failures = 0;
  for (std::uint64_t seed = 1; seed <= runs && failures < 10; ++seed) {
    try {
      fault_run(seed);
    } catch (const std::exception& error) {
      std::printf("seed %lu: %s\n", seed, error.what());
      ++failures;
    }
  }
  std::printf("%d fault runs failed\n", failures);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace rbc::simulator

int main(int argc, char** argv) {
  const std::string_view what = argc > 1 ? argv[1] : "";
  if (what == "faults") {
    return rbc::simulator::run_faults(argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 100'000);
  }
  if (!what.empty() && what != "service" && what != "speed") {
    std::fputs("usage: scheduler_bench [service | speed | faults [RUNS]]\n", stderr);
    return 2;
  }
  if (what != "speed") rbc::simulator::print_service();
  if (what != "service") rbc::simulator::print_speed();
}
