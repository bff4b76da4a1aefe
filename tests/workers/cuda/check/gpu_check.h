#pragma once

#include <chrono>
#include <ostream>
#include <string>
#include <vector>

#include "workers/cuda/device.h"
#include "workers/energy/sensor.h"

namespace rbc::cuda {

/// The defaults are for real GPUs.
struct CheckSettings {
  /// Verified and timed. Empty: all.
  std::vector<std::string> schemes;
  /// Exhausted up to `distance`, and timed under each launch setting.
  std::vector<std::string> headline_schemes = {"sha1", "aes256", "sha3-256"};
  int distance = 5;
  /// For RangeChecks. The longest ranges should give each thread of a GPU some steps.
  int rounds = 12;
  Index longest_range = 4'000'000;
  /// About how long a scheme is timed for. NVML's counter moves only every 20 to 100 ms.
  std::chrono::nanoseconds timing = std::chrono::seconds(1);
  /// Joules are reported only if there is one for each device.
  std::vector<energy::Sensor> sensors;
};

/// Verifies every kernel on every device, then measures, and writes the report as it goes.
/// Throws std::runtime_error at the first wrong answer or failure of a device.
void check_gpus(const Devices& devices, CheckSettings settings, std::ostream& report);

}  // namespace rbc::cuda
