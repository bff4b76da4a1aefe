#pragma once

#include <algorithm>
#include <chrono>

#include "scheduler/core/messages.h"

// Predictions are reckoned in floating-point seconds, and moments in whole nanoseconds.
namespace rbc::scheduler {

/// Stands for "no limit". It can be added to any moment several times without overflow.
inline constexpr Duration kForever = std::chrono::hours(24 * 365 * 10);

constexpr double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Saturates at zero and at kForever.
constexpr Duration from_seconds(double seconds) {
  return Duration(static_cast<Duration::rep>(std::clamp(seconds, 0.0, in_seconds(kForever)) * 1e9));
}

}  // namespace rbc::scheduler
