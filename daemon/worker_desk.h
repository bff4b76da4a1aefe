#pragma once

#include <string>

#include "daemon/pool.h"

namespace rbc::wire {
class Energy;
class Join;
class Report;
}  // namespace rbc::wire

namespace rbc::daemon {

/// Handles what workers say, and what operators say about them.
class WorkerDesk {
 public:
  WorkerDesk(const Settings& settings, WorkerPort& port, Roster& roster, Pool& pool);

  void on_event(const wire::Server::Event& event);
  /// Cuts off the workers whose keys are no longer admitted.
  void on_settings();

  /// These throw std::invalid_argument if no worker has the name.
  void drain(const std::string& name);
  void resume(const std::string& name);

 private:
  /// These throw std::invalid_argument if the worker breaks the protocol.
  void on_message(WorkerId id, const std::string& key, const std::string& bytes);
  void on_join(WorkerId id, const std::string& key, const wire::Join& join);
  void on_report(Worker& worker, const wire::Report& message);
  void on_energy(WorkerId id, const wire::Energy& energy);

  void on_gone(WorkerId id, const std::string& cause);
  void dismiss(WorkerId id, const std::string& reason, bool may_reconnect);

  const Settings& settings_;
  WorkerPort& port_;
  Roster& roster_;
  Pool& pool_;
};

}  // namespace rbc::daemon
