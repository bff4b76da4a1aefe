#include "workers/cpu/kernel_choice.h"

#include <algorithm>
#include <ctime>
#include <set>
#include <stdexcept>

#include "support/text.h"

namespace rbc {
namespace {

constexpr int kTestShell = 3;
constexpr double kTimingSeconds = 4e-4;

SearchSpace test_space() {
  Seed reference;
  for (std::size_t i = 0; i < kSeedBytes; ++i) reference.bytes[i] = 37 * i + 11;
  return SearchSpace(reference);
}

/// Both ends of a range that starts and ends off any lane boundary, and a place inside it.
bool finds_planted_seeds(const Kernel& kernel, const BackendHooks& hooks) {
  const SearchSpace space = test_space();
  const Range range{kTestShell, 2'000'003, 2'000'204};
  for (const Index planted : {range.begin, range.begin + 77, range.end - 1}) {
    const Part part{space, hooks.plant(kernel.scheme, space.seed_at({kTestShell, planted}))};
    std::vector<Index> passes;
    kernel.prepare(part)->scan(range, passes);
    if (std::count(passes.begin(), passes.end(), planted) != 1) return false;
  }
  return true;
}

/// Processor time, so that a busy host does not change the choice.
double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double time_kernel(const Kernel& kernel, const Part& part) {
  const auto scanner = kernel.prepare(part);
  const Index whole = part.space.shell(kTestShell).end;
  std::vector<Index> passes;
  double best = 0;
  int long_runs = 0;
  for (Index size = std::min(std::max<Index>(kernel.granularity, 64), whole); long_runs < 2;) {
    const double began = thread_seconds();
    scanner->scan({kTestShell, whole - size, whole}, passes);
    const double taken = std::max(thread_seconds() - began, 1e-6);
    best = std::max(best, static_cast<double>(size) / taken);
    if (taken >= kTimingSeconds || size == whole) {
      ++long_runs;
    } else {
      size = std::min(2 * size, whole);
    }
  }
  return best;
}

}  // namespace

KernelChoice choose_kernel(std::span<const Kernel> kernels, const std::string& scheme,
                           const BackendHooks& hooks) {
  const Part unmatched{test_space(), hooks.plant(scheme, Seed{{1}})};
  KernelChoice best;
  for (const Kernel& kernel : kernels) {
    if (kernel.scheme != scheme) continue;
    if (!finds_planted_seeds(kernel, hooks)) {
      hooks.warn("the " + kernel.variant + " kernel of " + scheme + " failed its self-test");
      continue;
    }
    const double rate = time_kernel(kernel, unmatched);
    if (rate > best.rate) best = {kernel, rate};
  }
  if (best.rate == 0) throw std::runtime_error("no kernel of " + scheme + " works on this machine");
  return best;
}

std::vector<Kernel> only_variant(std::span<const Kernel> kernels, const std::string& variant) {
  std::set<std::string> variants;
  std::set<std::string> schemes_with_it;
  for (const Kernel& kernel : kernels) {
    variants.insert(kernel.variant);
    if (kernel.variant == variant) schemes_with_it.insert(kernel.scheme);
  }
  std::vector<Kernel> kept;
  for (const Kernel& kernel : kernels) {
    if (schemes_with_it.contains(kernel.scheme) ? kernel.variant == variant
                                                : kernel.variant.starts_with(variant + "-")) {
      kept.push_back(kernel);
    }
  }
  if (kept.empty()) {
    const std::vector<std::string> names(variants.begin(), variants.end());
    throw std::invalid_argument("no kernel " + quote(variant) + " runs on this machine; it has " +
                                join(names));
  }
  return kept;
}

}  // namespace rbc
