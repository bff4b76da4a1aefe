#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/mailbox.h"
#include "daemon/metrics.h"

namespace rbc::daemon {

/// /metrics, /healthz and /readyz, served by threads of their own. Each asks the event loop, so a
/// loop that hangs shows as unhealthy.
class HttpEndpoint {
 public:
  /// These are called on the event loop.
  struct Sources {
    std::function<Metrics::Snapshot()> snapshot;
    std::function<bool()> is_ready;
  };

  /// Throws std::runtime_error if it cannot listen.
  HttpEndpoint(const std::string& host, int port, const Metrics& metrics, Mailbox& mailbox,
               Sources sources);
  ~HttpEndpoint();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rbc::daemon
