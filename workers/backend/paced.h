#pragma once

#include <functional>
#include <memory>

#include "workers/backend/backend.h"

namespace rbc {

/// The paces that can be held, in candidates per second. Below the slowest, one candidate would
/// outlast a slice, and calibration would take minutes.
inline constexpr double kSlowestPace = 1e3;
inline constexpr double kFastestPace = 1e15;

/// Returns `pace`, or throws std::invalid_argument if it cannot be held.
double checked_pace(double pace);

/// A back end that searches with the one that `make` returns, but at no more than `pace` candidates
/// per second, whatever the scheme. Idle time earns no credit, and `busy` includes the waiting, so
/// the back end looks like a slower machine. `make` is called once, before this returns, and must
/// use the hooks that it is given.
std::unique_ptr<Backend> paced(
    double pace, const BackendHooks& hooks,
    const std::function<std::unique_ptr<Backend>(const BackendHooks&)>& make);

}  // namespace rbc
