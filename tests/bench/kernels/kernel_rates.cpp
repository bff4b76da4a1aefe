// Measures CPU kernels for compare.py: one line of tab-separated figures each.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <random>
#include <thread>

#include "protocol/space/combinadic.h"
#include "tests/bench/kernels/instruction_bound.h"
#include "tests/workers/kernels/plain_oracle.h"
#include "workers/kernels/kernel.h"

namespace rbc::bench {
namespace {

double seconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// Units per second of CPU time, in the best of several spells. `work` says how many it did.
double best_rate(const std::function<Index()>& work) {
  double best = 0;
  for (int spell = 0; spell < 20; ++spell) {
    const double start = seconds(CLOCK_THREAD_CPUTIME_ID);
    double elapsed = 0;
    Index units = 0;
    for (; elapsed < 0.003; elapsed = seconds(CLOCK_THREAD_CPUTIME_ID) - start) units += work();
    best = std::max(best, static_cast<double>(units) / elapsed);
  }
  return best;
}

/// Random places in shell 5, in pieces such as a back end hands out.
std::vector<Range> long_ranges() {
  constexpr Index kLength = 16'384;
  std::mt19937_64 random(1);
  std::vector<Range> ranges(32);
  for (Range& range : ranges) {
    const Index begin = random() % (binomial(kSeedBits, 5) - kLength);
    range = {5, begin, begin + kLength};
  }
  return ranges;
}

/// 32 to 4,096 indices, evenly on a log scale, of shells 4 to 8 within the first 32 positions.
std::vector<Range> short_ranges() {
  std::mt19937_64 random(1);
  std::vector<Range> ranges(512);
  for (Range& range : ranges) {
    const auto length =
        static_cast<Index>(std::exp2(std::uniform_real_distribution(5., 12.)(random)));
    const int shell = 4 + static_cast<int>(random() % 5);
    const Index begin = random() % (binomial(32, shell) - length);
    range = {shell, begin, begin + length};
  }
  return ranges;
}

Index scan_all(const Scanner& scanner, const std::vector<Range>& ranges) {
  std::vector<Index> passes;
  Index candidates = 0;
  for (const Range& range : ranges) {
    scanner.scan(range, passes);
    candidates += range.size();
  }
  return candidates;
}

double scan_rate(const Kernel& kernel, const Part& part, const std::vector<Range>& ranges) {
  const auto scanner = kernel.prepare(part);
  return best_rate([&] { return scan_all(*scanner, ranges); });
}

/// By the wall clock, so it needs idle cores.
double two_thread_gain(const Scanner& scanner, double rate) {
  const std::vector<Range> ranges = long_ranges();
  const auto elapsed = [&](int threads) {
    const double start = seconds(CLOCK_MONOTONIC);
    std::vector<std::jthread> running(threads);
    for (std::jthread& thread : running) {
      thread = std::jthread([&] {
        for (double left = 0.1 * rate; left > 0;)
          left -= static_cast<double>(scan_all(scanner, ranges));
      });
    }
    running.clear();
    return seconds(CLOCK_MONOTONIC) - start;
  };
  return 2 * std::min(elapsed(1), elapsed(1)) / std::min(elapsed(2), elapsed(2));
}

/// Zero for kernels that try so many at once that stepping through them would take minutes.
double operations_per_seed(const Kernel& kernel, const Scanner& scanner) {
  if (kernel.granularity > 128) return 0;
  // sha1 has another walk for long ranges.
  const Index least = kernel.scheme == "sha1" ? 512 : 32;
  const Index length = (least + kernel.granularity - 1) / kernel.granularity * kernel.granularity;
  const Index begin = binomial(kSeedBits, 5) / 2;
  const auto scan = [&] { scan_all(scanner, {{5, begin, begin + length}}); };
  scan();  // Builds whatever is built on first use.
  return static_cast<double>(count_vector_operations(scan)) / static_cast<double>(length);
}

void measure(const Kernel& kernel, bool rates_only) {
  Seed seed;
  std::iota(seed.bytes.begin(), seed.bytes.end(), 1);
  Bytes order(kSeedBits);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(1));
  const Part plain{SearchSpace(seed), plant(kernel.scheme, seed, 1)};
  const Part ordered{SearchSpace(seed, kSeedBits, order), plain.target};

  const double rate = scan_rate(kernel, plain, long_ranges());
  const double short_rate = scan_rate(kernel, ordered, short_ranges());
  const double prepares = best_rate([&] {
    for (int i = 0; i < 20; ++i) kernel.prepare(ordered);
    return 20;
  });
  std::printf("%s\t%s\t%.4g\t%.4g\t%.3g", kernel.scheme.c_str(), kernel.variant.c_str(), rate,
              short_rate, 1 / prepares);
  if (!rates_only) {
    const auto scanner = kernel.prepare(plain);
    const double peak = best_rate([&] { return run_vector_additions(kernel.variant); });
    std::printf("\t%.4g\t%.4g\t%.3g", operations_per_seed(kernel, *scanner), peak, two_thread_gain(*scanner, rate));
  }
  std::printf("\n");
  std::fflush(stdout);
}

}  // namespace
}  // namespace rbc::bench

int main(int argc, char** argv) {
  std::vector<std::string> wanted(argv + 1, argv + argc);
  const bool rates_only = std::erase(wanted, "--rates-only") > 0;
  if (wanted.empty()) {
    std::fputs("usage: kernel_rates [--rates-only] SCHEME[:VARIANT]...\n", stderr);
    return 2;
  }
  std::printf("scheme\tvariant\trate\tshort_rate\tprepare_seconds%s\n",
              rates_only ? "" : "\toperations\tpeak_operations\ttwo_threads");
  for (const std::string& name : wanted) {
    bool found = false;
    for (const rbc::Kernel& kernel : rbc::cpu_kernels()) {
      if (name != kernel.scheme && name != kernel.scheme + ":" + kernel.variant) continue;
      rbc::bench::measure(kernel, rates_only);
      found = true;
    }
    if (!found) {
      std::fprintf(stderr, "kernel_rates: this CPU has no kernel %s\n", name.c_str());
      return 2;
    }
  }
}
