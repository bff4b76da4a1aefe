#include "workers/kernels/bitsliced/kernels.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <numeric>
#include <span>

#include "protocol/space/combinadic.h"
#include "workers/kernels/cpu_features.h"
#include "workers/kernels/filters/filter.h"

namespace rbc::kernels::bitsliced {
namespace {

/// Loading the PEs costs the host up to a quarter of a step, so a chunk has at least this many.
constexpr Index kStepsPerGrain = 8;

/// The positions of an index, which can move ahead without unranking anew.
class Combination {
 public:
  Combination(int shell, Index index) : shell_(shell) {
    unrank(index, std::span(positions_, shell));
  }

  [[nodiscard]] ByteView positions() const { return {positions_, positions_ + shell_}; }

  /// Requires that the shell has an index that far ahead.
  void skip(int count) {
    int lowest = positions_[0] + count;
    // Below a second position p there are p indices, after which the upper positions move on.
    while (shell_ > 1 && lowest >= positions_[1]) {
      lowest -= positions_[1];
      int k = 1;
      for (; k + 1 < shell_ && positions_[k] + 1 == positions_[k + 1]; ++k) positions_[k] = k;
      ++positions_[k];
    }
    positions_[0] = lowest;
  }

 private:
  int shell_;
  std::uint8_t positions_[kSeedBits];
};

/// The host's side of a search: it deals a range out to the PEs and reads their answers.
class PlaneScanner final : public Scanner {
 public:
  PlaneScanner(const Engine& engine, const Part& part)
      : width_(engine.width), filter_(make_filter(part.target)) {
    std::iota(std::begin(task_.position), std::end(task_.position), 0);
    for (int c = 0; c < part.space.bits(); ++c) task_.position[part.space.order()[c]] = c;
    for (int i = 0; i < kSeedBits; ++i) task_.reference[i] = part.space.reference().bit(i) ? 1 : 0;
    use_if<Aes256>(engine.aes256);
    use_if<Sha1>(engine.sha1);
    use_if<Keccak>(engine.keccak);
    assert(search_ != nullptr);
  }

  ~PlaneScanner() override { explicit_bzero(task_.reference, sizeof task_.reference); }

  void scan(Range range, std::vector<Index>& passes) const override {
    while (!range.empty()) {
      const Index size = std::min<Index>(range.size(), elements() * kMostSteps);
      run_batch({range.shell, range.begin, range.begin + size}, passes);
      range.begin += size;
    }
  }

 private:
  template <class F>
  void use_if(Search search) {
    if (!std::holds_alternative<F>(filter_)) return;
    task_.filter = &std::get<F>(filter_);
    search_ = search;
  }

  [[nodiscard]] int elements() const { return 32 * width_; }

  /// PE e starts e * steps into the range. Those that start or run past its end are not listened
  /// to.
  void run_batch(const Range& range, std::vector<Index>& passes) const {
    const auto size = static_cast<int>(range.size());
    Batch batch;
    batch.shell = range.shell;
    batch.steps = (size + elements() - 1) / elements();
    load_starts(batch, range.begin, (size + batch.steps - 1) / batch.steps);
    search_(task_, batch);
    for (int i = 0; i < batch.steps * width_; ++i) {
      for (std::uint32_t word = batch.passes[i]; word != 0; word &= word - 1) {
        const int element = i % width_ * 32 + std::countr_zero(word);
        const int offset = element * batch.steps + i / width_;
        if (offset < size) passes.push_back(range.begin + offset);
      }
    }
  }

  void load_starts(Batch& batch, Index first, unsigned count) const {
    const int width = width_;
    std::fill_n(batch.flips, kSeedBits * width, 0);
    Combination start(batch.shell, first);
    for (unsigned element = 0; element < count; ++element) {
      if (element > 0) start.skip(batch.steps);
      std::uint32_t* column = batch.flips + element / 32;
      for (const int position : start.positions()) column[position * width] |= 1U << (element % 32);
    }
  }

  int width_;
  Filter filter_;
  Task task_{};
  Search search_ = nullptr;
};

template <const Engine& E>
void add_engine(std::vector<const Engine*>& engines, std::vector<Kernel>& kernels) {
  engines.push_back(&E);
  for (const char* scheme : {"aes256", "sha1", "sha3-256"}) {
    kernels.push_back({.scheme = scheme,
                       .variant = kernel_name(E),
                       .prepare = [](const Part& part) { return make_scanner(E, part); },
                       .granularity = kStepsPerGrain * 32 * E.width});
  }
}

struct Runnable {
  std::vector<const Engine*> engines;
  std::vector<Kernel> kernels;

  Runnable() {
    add_engine<kBaselineEngine>(engines, kernels);
#if defined(__x86_64__)
    const CpuFeatures has = cpu_features();
    if (has.avx2) add_engine<kAvx2Engine>(engines, kernels);
    if (has.avx512) add_engine<kAvx512Engine>(engines, kernels);
#endif
  }
};

const Runnable& runnable() {
  static const Runnable all;
  return all;
}

}  // namespace

std::string kernel_name(const Engine& engine) { return std::string(engine.name) + "-bitsliced"; }

std::vector<const Engine*> runnable_engines() { return runnable().engines; }
const std::vector<Kernel>& runnable_kernels() { return runnable().kernels; }

std::unique_ptr<Scanner> make_scanner(const Engine& engine, const Part& part) {
  return std::make_unique<PlaneScanner>(engine, part);
}

}  // namespace rbc::kernels::bitsliced
