#include "workers/cuda/launcher.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "protocol/space/combinadic.h"
#include "support/units.h"

namespace rbc::cuda {
namespace {

using namespace std::chrono_literals;

/// Polling, unlike a blocking wait, lets a host thread take new work and notice a hang.
constexpr std::chrono::nanoseconds kPollTime = 50us;

/// What to XOR with the number of a seed's bit to find it in the filter's words.
int bit_swap(const kernels::Filter& filter) {
  return std::visit(
      []<class F>(const F&) { return F::kBigEndian ? 8 * (int{sizeof(typename F::Word)} - 1) : 0; },
      filter);
}

void flip(HalfSeed& half, int bit) { half.words[bit / 32 % 4] ^= 1U << (bit % 32); }

Offset divide_up(Offset a, Offset b) { return (a + b - 1) / b; }

}  // namespace

const Tables& host_tables() {
  static const auto tables = [] {
    auto made = std::make_unique<Tables>();
    for (int k = 0; k <= kSeedBits; ++k) {
      for (int n = 0; n < kSeedBits; ++n) made->binomials[k][n] = binomial(n, k);
    }
    std::copy_n(kernels::aes_table().entries, std::size(made->aes), made->aes);
    return made;
  }();
  return *tables;
}

GpuPart::GpuPart(const Part& part) : Part(part), filter(kernels::make_filter(target)) {
  const int swap = bit_swap(filter);
  for (int position = 0; position < space.bits(); ++position) {
    for (auto& half : flips.halves) half[position + 1] = half[position];
    const int bit = space.order()[position] ^ swap;
    flip(flips.halves[bit / 128][position + 1], bit);
  }
  std::visit(
      [this](const auto& held) {
        if constexpr (requires { held.later_blocks; }) blocks += held.later_blocks;
      },
      filter);
}

void GpuPart::write_reference(HalfSeed (&halves)[2]) const {
  const int swap = bit_swap(filter) / 8;
  for (int byte = 0; byte < int{kSeedBytes}; ++byte) {
    std::uint32_t& word = halves[byte / 16].words[byte / 4 % 4];
    word = word >> 8 | std::uint32_t{space.reference().bytes[byte ^ swap]} << 24;
  }
}

Launcher::Launcher(Device& device, const Tuning& tuning)
    : device_(device), tuning_(tuning), stream_(device.open_stream()) {}

void Launcher::start(const GpuPart& part, std::span<const Range> ranges) {
  assert(!ranges.empty() && ranges.size() <= kMostRanges);
  Exchange& exchange = stream_->exchange();
  exchange.results = {};
  exchange.flips = part.flips;
  Offset candidates = 0;
  span_count_ = 0;
  for (const Range& range : ranges) {
    assert(part.space.contains(range) && !range.empty());
    assert(range.size() <= kMostCandidates - candidates);
    exchange.spans[span_count_++] = {range.begin, candidates, range.shell};
    candidates += range.size();
  }
  exchange.spans[span_count_] = {.offset = candidates};

  const int threads = tuning_.block_threads;
  const int most_blocks = tuning_.waves * device_.resident_blocks(part.filter, threads);
  Arguments arguments{.span_count = span_count_,
                      .candidates = candidates,
                      .per_thread = divide_up(candidates, most_blocks * threads)};
  part.write_reference(arguments.reference);
  const auto blocks = static_cast<int>(divide_up(candidates, arguments.per_thread * threads));
  waited_ = {};
  stream_->launch(part.filter, arguments, {blocks, threads});
  explicit_bzero(arguments.reference, sizeof arguments.reference);
}

std::optional<std::vector<Hit>> Launcher::poll() {
  if (stream_->finished()) return read_passes();
  // Counted in naps, so that a process that was suspended does not blame its GPU.
  if (waited_ > tuning_.hang_time) {
    throw std::runtime_error("a launch did not end within " + format_duration(tuning_.hang_time));
  }
  const auto nap = std::max(kPollTime, waited_ / 32);
  std::this_thread::sleep_for(nap);
  waited_ += nap;
  return std::nullopt;
}

std::vector<Hit> Launcher::run(const GpuPart& part, std::span<const Range> ranges) {
  start(part, ranges);
  while (true) {
    if (auto passes = poll()) return std::move(*passes);
  }
}

std::vector<Hit> Launcher::read_passes() const {
  const Exchange& exchange = stream_->exchange();
  const Results& results = exchange.results;
  const Span* const end = exchange.spans + span_count_;
  if (results.tried != end->offset) {
    throw std::runtime_error("a launch tried " + std::to_string(results.tried) + " of its " +
                             std::to_string(end->offset) + " candidates");
  }
  if (results.pass_count > Results::kCapacity) {
    throw std::runtime_error("a launch passed more seeds than a working filter can");
  }
  std::vector<Hit> passes;
  for (const Offset offset : std::span(results.passes, results.pass_count)) {
    if (offset >= end->offset)
      throw std::runtime_error("a launch passed a seed outside its ranges");
    const Span& span = std::partition_point(
        exchange.spans, end, [&](const Span& each) { return each.offset <= offset; })[-1];
    passes.push_back({span.shell, span.begin + (offset - span.offset)});
  }
  return passes;
}

}  // namespace rbc::cuda
