#include "daemon/client_desk.h"

#include <stdexcept>

#include "daemon/authority_desk.h"
#include "daemon/status.h"
#include "protocol/wire/client.pb.h"
#include "protocol/wire/codec.h"
#include "support/text.h"

namespace rbc::daemon {

using wire::Role;

namespace {

void require_role(const wire::Identity& identity, std::initializer_list<Role> roles) {
  if (identity.has_any(roles)) return;
  throw std::invalid_argument("the key " + quote(identity.name) + " lacks the role " +
                              join(wire::names_of(roles), " or "));
}

}  // namespace

ClientDesk::ClientDesk(const Settings& settings, wire::Server& server, const Roster& roster,
                       Pool& pool, WorkerDesk& workers, AuthorityDesk& authority)
    : settings_(settings),
      server_(server),
      roster_(roster),
      pool_(pool),
      workers_(workers),
      authority_(authority) {}

void ClientDesk::on_event(const wire::Server::Event& event) {
  if (event.kind == wire::Server::Event::Kind::kGone) return on_gone(event.peer);
  const wire::Identity* identity = settings_.identify(event.key, kClientRoles);
  if (identity == nullptr) return dismiss(event.peer, "its key was revoked");
  wire::Call call;
  std::string fault = wire::parse_fault(event.text, call);
  if (fault.empty() && (call.id() == 0 || search_of(event.peer, call.id()) != RequestId{})) {
    fault = "the id of a call is zero or still in use";
  }
  if (!fault.empty()) {
    log::warning("client cut off", {{"key", identity->name}, {"cause", fault}});
    return dismiss(event.peer, fault);
  }
  try {
    dispatch({event.peer, call.id(), *identity}, call);
  } catch (const std::invalid_argument& refusal) {
    wire::Reply reply;
    reply.mutable_refusal()->set_reason(refusal.what());
    send(event.peer, call.id(), reply);
  }
}

void ClientDesk::dispatch(const Caller& caller, const wire::Call& call) {
  struct Route {
    wire::Call::BodyCase body;
    std::initializer_list<Role> roles;
    void (ClientDesk::*handler)(const Caller&, const wire::Call&);
  };
  static const std::initializer_list<Route> routes = {
      {wire::Call::kHello, kClientRoles, &ClientDesk::on_hello},
      {wire::Call::kSearch, {Role::kSubmitter}, &ClientDesk::on_search},
      {wire::Call::kCancel, {Role::kSubmitter}, &ClientDesk::on_cancel},
      {wire::Call::kGetProgress, {Role::kSubmitter}, &ClientDesk::on_get_progress},
      {wire::Call::kGetStatus, {Role::kSubmitter, Role::kOperator}, &ClientDesk::on_get_status},
      {wire::Call::kExplain, {Role::kSubmitter, Role::kOperator}, &ClientDesk::on_explain},
      {wire::Call::kDrain, {Role::kOperator}, &ClientDesk::on_drain},
      {wire::Call::kResume, {Role::kOperator}, &ClientDesk::on_resume},
      {wire::Call::kAuthority, kClientRoles, &ClientDesk::on_authority},
  };
  for (const Route& route : routes) {
    if (route.body != call.body_case()) continue;
    require_role(caller.identity, route.roles);
    return (this->*route.handler)(caller, call);
  }
  throw std::invalid_argument(
      "this daemon does not know the call; it may be older than the client");
}

void ClientDesk::on_hello(const Caller& caller, const wire::Call& /*call*/) {
  const wire::Identity& identity = caller.identity;
  wire::Reply reply;
  wire::Welcome& welcome = *reply.mutable_welcome();
  welcome.set_key_name(identity.name);
  welcome.set_tenant(identity.tenant);
  for (const std::string& role : wire::names_of(identity.roles)) welcome.add_roles(role);
  welcome.set_default_deadline_ns(settings_.deadline_for(identity.tenant).count());
  welcome.set_max_in_flight(settings_.max_in_flight(identity.tenant));
  for (const auto& [scheme, total] : pool_rates(pool_, roster_)) {
    wire::SchemeRate& rate = *welcome.add_pool_rates();
    rate.set_scheme(scheme);
    rate.set_rate(total);
  }
  send(caller.peer, caller.call, reply);
}

void ClientDesk::on_search(const Caller& caller, const wire::Call& call) {
  const Request request = wire::decode(call.search());
  auto& searches = searches_[caller.peer];
  searches[caller.call] = {};
  const auto on_result = [this, peer = caller.peer, id = caller.call](const Result& result) {
    if (const auto open = searches_.find(peer); open != searches_.end()) open->second.erase(id);
    wire::Reply reply;
    wire::encode(result, *reply.mutable_result());
    send(peer, id, reply);
  };
  const RequestId id =
      pool_.submit(request, {.tenant = caller.identity.tenant, .on_result = on_result});
  if (const auto open = searches.find(caller.call); open != searches.end()) open->second = id;
}

void ClientDesk::on_cancel(const Caller& caller, const wire::Call& call) {
  pool_.scheduler().on_request_withdrawn(now(), search_of(caller.peer, call.cancel().call()),
                                         Outcome::kCancelled, "its client cancelled it");
  send_done(caller);
}

void ClientDesk::on_get_progress(const Caller& caller, const wire::Call& call) {
  const auto view = pool_.scheduler().request(search_of(caller.peer, call.get_progress().call()));
  if (!view) return send_done(caller);
  wire::Reply reply;
  reply.mutable_progress()->set_candidates(view->candidates);
  reply.mutable_progress()->set_shell(view->shell);
  send(caller.peer, caller.call, reply);
}

void ClientDesk::on_get_status(const Caller& caller, const wire::Call& /*call*/) {
  wire::Reply reply;
  describe(pool_, roster_, *reply.mutable_status());
  send(caller.peer, caller.call, reply);
}

void ClientDesk::on_explain(const Caller& caller, const wire::Call& call) {
  const bool sees_all = caller.identity.has_any({Role::kOperator});
  const auto tenant = sees_all ? std::nullopt : std::optional(caller.identity.tenant);
  wire::Reply reply;
  if (!pool_.history().explain(call.explain().request(), tenant, *reply.mutable_timeline())) {
    throw std::invalid_argument("no recent request has the id " + quote(call.explain().request()));
  }
  send(caller.peer, caller.call, reply);
}

void ClientDesk::on_drain(const Caller& caller, const wire::Call& call) {
  workers_.drain(call.drain().worker());
  send_done(caller);
}

void ClientDesk::on_resume(const Caller& caller, const wire::Call& call) {
  workers_.resume(call.resume().worker());
  send_done(caller);
}

void ClientDesk::on_authority(const Caller& caller, const wire::Call& call) {
  const wire::AuthorityCall& body = call.authority();
  if (body.has_open_handshake() || body.has_finish_handshake()) {
    require_role(caller.identity, {Role::kGateway});
  } else if (!body.has_get_keys()) {
    require_role(caller.identity, {Role::kOperator});
  }
  const auto on_reply = [this, peer = caller.peer, id = caller.call](wire::Reply& reply) {
    --authority_calls_;
    send(peer, id, reply);
  };
  authority_.on_call(caller.identity, body, on_reply);
  ++authority_calls_;
}

void ClientDesk::on_gone(wire::PeerId peer) {
  const auto entry = searches_.extract(peer);
  if (!entry) return;
  for (const auto& [call, request] : entry.mapped()) {
    pool_.scheduler().on_request_withdrawn(now(), request, Outcome::kCancelled,
                                           "its client has gone");
  }
}

void ClientDesk::on_settings() {
  for (const auto& [peer, key] : server_.peers()) {
    if (settings_.identify(key, kClientRoles) == nullptr) dismiss(peer, "its key was revoked");
  }
}

void ClientDesk::dismiss(wire::PeerId peer, const std::string& reason) {
  wire::Reply reply;
  reply.mutable_goodbye()->set_reason(reason);
  send(peer, 0, reply);
  server_.cut_off(peer, reason);
}

void ClientDesk::send(wire::PeerId peer, std::uint64_t call, wire::Reply& reply) {
  reply.set_id(call);
  server_.send(peer, wire::serialize(reply));
}

void ClientDesk::send_done(const Caller& caller) {
  wire::Reply reply;
  reply.mutable_done();
  send(caller.peer, caller.call, reply);
}

RequestId ClientDesk::search_of(wire::PeerId peer, std::uint64_t call) const {
  const auto open = searches_.find(peer);
  if (open == searches_.end()) return {};
  const auto search = open->second.find(call);
  return search == open->second.end() ? RequestId{} : search->second;
}

}  // namespace rbc::daemon
