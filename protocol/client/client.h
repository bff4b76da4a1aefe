#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>

#include "protocol/client/connection.h"
#include "protocol/request/request.h"

namespace rbc {

/// Searches through a pool, with many requests in flight:
///
///   rbc::Client client(rbc::wire::load_endpoint("client.yaml"));
///   for (const rbc::Request& request : requests) client.submit(request, on_result);
///   client.wait();
///
/// Callbacks run inside poll(), wait() and search(). Use it from one thread at a time. Requests
/// survive a restart of the daemon, and each is answered by its deadline plus kAnswerGrace.
/// Those past max_in_flight() are rejected, so feed a longer list in as results come.
class Client {
 public:
  using Ticket = Connection::CallId;
  using OnResult = std::function<void(Result)>;

  /// How long the daemon's own verdict may take to arrive after the deadline.
  static constexpr std::chrono::milliseconds kAnswerGrace{250};

  /// Throws ConnectionError, naming the cause, if there is no daemon or it refuses the key.
  explicit Client(const wire::Endpoint& endpoint) : connection_(endpoint) {}

  /// Throws std::invalid_argument for a malformed request; otherwise `on_result` is called once.
  Ticket submit(const Request& request, OnResult on_result);
  /// One request, to its end.
  Result search(const Request& request);
  /// Its result still comes, as `cancelled` unless it was already over.
  void cancel(Ticket ticket);
  /// Calls back with the candidates covered so far, unless the request is over.
  void ask_progress(Ticket ticket, std::function<void(Index)> on_progress);

  /// See Connection::poll().
  void poll(std::chrono::nanoseconds timeout, std::initializer_list<int> descriptors = {}) {
    connection_.poll(timeout, descriptors);
  }
  /// Polls until nothing is in flight.
  void wait();
  [[nodiscard]] std::size_t in_flight() const { return in_flight_; }

  /// What the daemon last said. The rate is in candidates per second, if a worker has the scheme.
  [[nodiscard]] std::chrono::nanoseconds default_deadline() const;
  [[nodiscard]] std::size_t max_in_flight() const;
  [[nodiscard]] std::optional<double> pool_rate(const std::string& scheme) const;

  /// For the calls other than searches.
  Connection& connection() { return connection_; }

 private:
  Connection connection_;
  std::size_t in_flight_ = 0;
};

}  // namespace rbc
