#pragma once

#include <functional>

#include "daemon/authority/authority.h"
#include "daemon/mailbox.h"
#include "daemon/pool.h"

namespace rbc::wire {
class AuthorityCall;
class Reply;
}  // namespace rbc::wire

namespace rbc::daemon {

/// Joins the authority, which has its own threads, to the event loop: its calls, and its searches.
class AuthorityDesk {
 public:
  /// Runs on the loop.
  using Send = std::function<void(wire::Reply&)>;

  /// Opens the store. Throws, naming the cause, if it cannot.
  AuthorityDesk(const Settings& settings, Mailbox& mailbox, Pool& pool, Metrics& metrics);

  /// For a call that the key's roles allow. Throws std::invalid_argument to refuse it; otherwise it
  /// sends one reply later.
  void on_call(const wire::Identity& identity, const wire::AuthorityCall& call, const Send& send);
  void on_settings() { authority_.set_policy(settings_.authority.policy); }

 private:
  template <typename T>
  authority::Reply<T> reply_with(const Send& send);
  /// Counts a verdict on its way out.
  Send counting(const std::string& tenant, const Send& send);

  const Settings& settings_;
  Mailbox& mailbox_;
  Metrics& metrics_;
  authority::Authority authority_;
};

}  // namespace rbc::daemon
