#pragma once

#include "config/yaml.h"
#include "support/log.h"

namespace rbc::config {

/// The `log` key that the daemon and the workers share.
log::Settings read_log_settings(const Section& file);

}  // namespace rbc::config
