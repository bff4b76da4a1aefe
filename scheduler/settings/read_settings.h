#pragma once

#include "config/yaml.h"
#include "scheduler/core/settings.h"

namespace rbc::scheduler {

/// The `scheduler` and `tenants` keys, which mean the same to the daemon and to the planner.
Settings read_settings(const config::Section& file);

}  // namespace rbc::scheduler
