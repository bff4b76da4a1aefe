#pragma once

#include <map>
#include <string>

#include "daemon/pool.h"

namespace rbc::wire {
class Status;
}

// The pool as it is now, for `rbc status` and for the gauges.
namespace rbc::daemon {

void describe(const Pool& pool, const Roster& roster, wire::Status& status);

/// By scheme: candidates per second of all ready workers together.
std::map<std::string, double> pool_rates(const Pool& pool, const Roster& roster);

Metrics::Snapshot snapshot(const Settings& settings, const Pool& pool, const Roster& roster);

}  // namespace rbc::daemon
