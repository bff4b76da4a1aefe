#include "protocol/wire/link.h"

#include <algorithm>
#include <utility>

namespace rbc::wire {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kFirstPause = 50ms;
constexpr Clock::duration kLongestPause = 1s;
constexpr Clock::duration kDialLimit = 4s;

}  // namespace

Link::Link(Context& context, Endpoint endpoint, int port, std::string role)
    : context_(context),
      endpoint_(std::move(endpoint)),
      port_(port),
      role_(std::move(role)),
      address_(address_of(endpoint_.host, port)),
      pause_(kFirstPause) {}

Link::~Link() {
  if (up_) socket_->flush_on_close();
}

std::optional<Link::Event> Link::next() {
  const auto now = Clock::now();
  if (!socket_) {
    if (now < due_) return std::nullopt;
    socket_.emplace(context_, Socket::Type::kDealer);
    socket_->watch();
    socket_->dial(endpoint_, port_);
    due_ = now + kDialLimit;
  }
  if (up_ && now >= heartbeat_due_) send({});
  // Messages come first, so that the daemon's last words are not lost with its connection.
  while (auto frame = up_ ? socket_->receive() : std::nullopt) {
    due_ = now + kSilenceLimit;
    if (!frame->bytes.empty()) return Event{Event::Kind::kMessage, std::move(frame->bytes)};
    pause_ = kFirstPause;
  }
  if (const auto event = socket_->next_event()) return on_connection_event(*event);
  if (now >= due_ || overflowed_)
    return drop(Event::Kind::kDown, "the daemon at " + address_ + " does not answer");
  return std::nullopt;
}

Link::Event Link::on_connection_event(ConnectionEvent event) {
  using enum ConnectionEvent::Kind;
  if (event.kind == kEstablished) {
    up_ = true;
    due_ = Clock::now() + kSilenceLimit;
    return {Event::Kind::kUp};
  }
  if (event.kind == kKeyRefused) {
    return drop(Event::Kind::kRefused, "the daemon at " + address_ +
                                           " does not admit this key as " + role_ +
                                           "; make one with `rbc keygen` and reload rbcd");
  }
  if (up_) return drop(Event::Kind::kDown, "the daemon at " + address_ + " closed the connection");
  if (event.kind == kUnreachable) {
    return drop(Event::Kind::kDown,
                "cannot connect to a daemon at " + address_ + "; is rbcd running?");
  }
  return drop(Event::Kind::kDown,
              "the handshake with " + address_ +
                  " failed: that is not rbcd, or daemon.public_key is not its key");
}

Link::Event Link::drop(Event::Kind kind, std::string cause) {
  redial();
  return {kind, std::move(cause)};
}

void Link::redial() {
  socket_.reset();
  up_ = overflowed_ = false;
  due_ = Clock::now() + pause_;
  pause_ = std::min(2 * pause_, kLongestPause);
}

void Link::watch(Poller& poller) const {
  if (socket_) poller.add(*socket_);
  poller.wake_by(up_ ? std::min(due_, heartbeat_due_) : due_);
}

void Link::send(std::string_view message) {
  if (!up_) return;
  heartbeat_due_ = Clock::now() + kHeartbeatInterval;
  // A message must not go missing from a connection that lives on.
  if (socket_->send(message) != Socket::Sent::kQueued) overflowed_ = true;
}

}  // namespace rbc::wire
