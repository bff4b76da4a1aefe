#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "protocol/space/part.h"
#include "workers/cuda/device.h"

namespace rbc::cuda {

/// The launch settings. The GPU check sweeps the first three.
struct Tuning {
  /// Two launches are under way at once, so a stop or an urgent lease waits for up to twice this.
  std::chrono::nanoseconds launch_time = std::chrono::milliseconds(2);
  int block_threads = 256;
  /// The largest grid, as a multiple of what the GPU runs at once.
  int waves = 2;
  /// A launch that takes longer counts as a failure of the GPU.
  std::chrono::nanoseconds hang_time = std::chrono::seconds(10);
};

/// A part, with what its kernel needs.
struct GpuPart : Part {
  /// Throws std::invalid_argument if the scheme has no filter.
  explicit GpuPart(const Part& part);

  /// The reference seed in the byte order of the filter.
  void write_reference(HalfSeed (&halves)[2]) const;

  kernels::Filter filter;
  FlipPrefixes flips{};
  /// How many blocks are hashed for each candidate.
  int blocks = 1;
};

/// Turns ranges into launches on a stream of its own, and their results into passes. Any call
/// throws std::runtime_error if the GPU fails, hangs or returns what cannot be.
class Launcher {
 public:
  /// The device must outlive it.
  Launcher(Device& device, const Tuning& tuning);

  /// Takes 1 to kMostRanges ranges of the part's space, none empty and with at most kMostCandidates
  /// in all. The launch before must have been polled to its end.
  void start(const GpuPart& part, std::span<const Range> ranges);
  /// What passed the filter, in any order, once the launch has ended. Until then it sleeps for a
  /// moment and returns nothing.
  std::optional<std::vector<Hit>> poll();
  /// start(), then poll() to the end.
  std::vector<Hit> run(const GpuPart& part, std::span<const Range> ranges);

 private:
  [[nodiscard]] std::vector<Hit> read_passes() const;

  Device& device_;
  Tuning tuning_;
  std::unique_ptr<Stream> stream_;
  int span_count_ = 0;
  std::chrono::nanoseconds waited_{};
};

}  // namespace rbc::cuda
