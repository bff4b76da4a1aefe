#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "workers/energy/sensor.h"

namespace rbc::energy {

/// What an operator says that a worker draws, for where there is no sensor.
struct Rating {
  double idle_watts = 0;
  double busy_watts = 0;
};

inline constexpr const char* kEstimated = "estimated";

/// The energy that one sensor counted in an interval.
struct Reading {
  std::string sensor;
  /// "rapl", "nvml" or kEstimated.
  std::string source;
  double joules = 0;
};

/// A worker's energy: all of it for the totals, and the part above idle for its requests.
class Meter {
 public:
  /// How much of what the sensors saw above idle, since the last call, was this worker's doing.
  using Share = std::function<double()>;

  /// The rating is used only if there is no sensor. `name` identifies its readings.
  Meter(std::vector<Sensor> sensors, Share share, std::optional<Rating> rating, std::string name);

  /// False with neither a sensor nor a rating. Then there are no readings and no watts.
  [[nodiscard]] bool is_available() const { return !sensors_.empty() || rating_; }
  [[nodiscard]] bool has_sensors() const { return !sensors_.empty(); }

  /// Ends an interval of `seconds`, for `busy_seconds` of which the worker searched.
  std::vector<Reading> sample(double seconds, double busy_seconds);

  /// Power above idle while searching. With sensors it is known once there has been a quiet
  /// interval and a busy one; idle is the least power of any quiet interval.
  [[nodiscard]] std::optional<double> searching_watts() const;

 private:
  void learn(double joules, double seconds, double busy_seconds, double share);

  std::vector<Sensor> sensors_;
  Share share_;
  std::optional<Rating> rating_;
  std::string name_;
  bool previous_failed_ = false;
  std::optional<double> idle_watts_;
  std::optional<double> searching_watts_;
};

/// A Share for sensors that see the whole host: this process's part of its processor time.
Meter::Share processor_share();

}  // namespace rbc::energy
