#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "daemon/pool.h"
#include "daemon/worker_desk.h"

namespace rbc::wire {
class Call;
class Reply;
}  // namespace rbc::wire

namespace rbc::daemon {

class AuthorityDesk;

inline constexpr const char* kClientDomain = "clients";
inline constexpr std::initializer_list<wire::Role> kClientRoles = {
    wire::Role::kSubmitter, wire::Role::kGateway, wire::Role::kOperator};

/// Answers the calls of clients, as far as their roles allow.
class ClientDesk {
 public:
  ClientDesk(const Settings& settings, wire::Server& server, const Roster& roster, Pool& pool,
             WorkerDesk& workers, AuthorityDesk& authority);

  void on_event(const wire::Server::Event& event);
  /// Cuts off the clients whose keys are no longer admitted.
  void on_settings();
  /// Whether the authority has yet to answer a call. A handshake outlasts its search.
  [[nodiscard]] bool awaits_authority() const { return authority_calls_ > 0; }

 private:
  /// One call, and where its reply goes.
  struct Caller {
    wire::PeerId peer;
    std::uint64_t call;
    const wire::Identity& identity;
  };

  /// Throws std::invalid_argument to refuse the call. Each handler sends one reply, now or later.
  void dispatch(const Caller& caller, const wire::Call& call);
  void on_hello(const Caller& caller, const wire::Call& call);
  void on_search(const Caller& caller, const wire::Call& call);
  void on_cancel(const Caller& caller, const wire::Call& call);
  void on_get_progress(const Caller& caller, const wire::Call& call);
  void on_get_status(const Caller& caller, const wire::Call& call);
  void on_explain(const Caller& caller, const wire::Call& call);
  void on_drain(const Caller& caller, const wire::Call& call);
  void on_resume(const Caller& caller, const wire::Call& call);
  void on_authority(const Caller& caller, const wire::Call& call);

  void on_gone(wire::PeerId peer);
  void dismiss(wire::PeerId peer, const std::string& reason);
  void send(wire::PeerId peer, std::uint64_t call, wire::Reply& reply);
  void send_done(const Caller& caller);
  /// Zero unless this connection has such a search in flight.
  [[nodiscard]] RequestId search_of(wire::PeerId peer, std::uint64_t call) const;

  const Settings& settings_;
  wire::Server& server_;
  const Roster& roster_;
  Pool& pool_;
  WorkerDesk& workers_;
  AuthorityDesk& authority_;
  std::size_t authority_calls_ = 0;
  /// By connection and call.
  std::unordered_map<wire::PeerId, std::unordered_map<std::uint64_t, RequestId>> searches_;
};

}  // namespace rbc::daemon
