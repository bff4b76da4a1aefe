#pragma once

#include <chrono>

#include "workers/agent/settings.h"
#include "workers/backend/backend.h"
#include "workers/energy/meter.h"

namespace rbc::wire {
class Energy;
class Join;
class Report;
}  // namespace rbc::wire

namespace rbc::agent {

/// Reads the meter that suits a back end, and puts its figures into the worker's messages.
class EnergyAccount {
 public:
  using Clock = std::chrono::steady_clock;

  /// Make it while the back end is idle: with sensors, it takes a moment to see the idle power.
  EnergyAccount(const Settings& settings, const Backend& backend);

  /// Call after calibrating, which is the first work that the meter sees.
  void introduce(wire::Join& join);
  /// Counts a report's time, and adds its joules if they are known.
  void charge(wire::Report& report);

  /// When sample() is next due; never without a meter.
  [[nodiscard]] Clock::time_point due() const;
  void sample(wire::Energy& message);

 private:
  /// Ends the interval, and returns its length in seconds.
  double lap();

  energy::Meter meter_;
  Clock::time_point sampled_ = Clock::now();
  double busy_seconds_ = 0;
};

}  // namespace rbc::agent
