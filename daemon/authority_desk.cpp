#include "daemon/authority_desk.h"

#include <stdexcept>

#include "protocol/wire/authority_codec.h"
#include "protocol/wire/client.pb.h"
#include "protocol/wire/codec.h"
#include "support/text.h"

namespace rbc::daemon {
namespace {

using handshake::DeviceRecord;
using handshake::StoreReport;
using Call = wire::AuthorityCall;

/// Calls wait in queues whose bounds are counts, so each must be small.
void check_size(const Call& call) {
  const std::size_t limit = 8192 + (call.has_enroll() ? 4 * handshake::kMaxImageCells : 0);
  if (call.ByteSizeLong() <= limit) return;
  throw std::invalid_argument("the call is larger than its limit of " + std::to_string(limit) +
                              " bytes");
}

handshake::Enrolment checked_enrolment(const Call::Enroll& message) {
  if (!message.tenant().empty() && !is_identifier(message.tenant())) {
    throw std::invalid_argument("tenant: " + std::string(kIdentifierRule));
  }
  return wire::decode(message);
}

/// A handshake always ends in a verdict, and one that found the authority busy may be tried again.
template <typename T>
void encode_failure(const authority::Failure& failure, wire::Reply& reply) {
  if (std::is_same_v<T, handshake::Offer> || std::is_same_v<T, handshake::Verdict>) {
    const handshake::Verdict verdict{handshake::Decision::kRejected, failure.reason,
                                     std::chrono::seconds(1)};
    wire::encode(verdict, *reply.mutable_authority());
  } else {
    reply.mutable_refusal()->set_reason(printable(failure.reason));
  }
}

}  // namespace

AuthorityDesk::AuthorityDesk(const Settings& settings, Mailbox& mailbox, Pool& pool,
                             Metrics& metrics)
    : settings_(settings),
      mailbox_(mailbox),
      metrics_(metrics),
      authority_(settings.authority,
                 [&mailbox, &pool](const std::string& tenant, Request request, auto on_result) {
                   Pool::Submission submission{tenant, true, std::move(on_result)};
                   mailbox.post([&pool, request = std::move(request), submission] {
                     pool.submit(request, submission);
                   });
                 }) {}

template <typename T>
authority::Reply<T> AuthorityDesk::reply_with(const Send& send) {
  return [this, send](const std::variant<T, authority::Failure>& result) {
    wire::Reply reply;
    if (const T* value = std::get_if<T>(&result)) {
      wire::encode(*value, *reply.mutable_authority());
    } else {
      encode_failure<T>(std::get<authority::Failure>(result), reply);
    }
    mailbox_.post([send, reply = std::move(reply)]() mutable { send(reply); });
  };
}

AuthorityDesk::Send AuthorityDesk::counting(const std::string& tenant, const Send& send) {
  return [this, tenant, send](wire::Reply& reply) {
    if (reply.authority().has_verdict()) {
      metrics_.on_handshake(tenant, wire::decode(reply.authority().verdict()).decision);
    }
    send(reply);
  };
}

void AuthorityDesk::on_call(const wire::Identity& identity, const Call& call, const Send& send) {
  check_size(call);
  const authority::Caller caller{identity.name, identity.tenant,
                                 identity.has_any({wire::Role::kOperator})};
  switch (call.body_case()) {
    case Call::kOpenHandshake:
      return authority_.open_handshake(
          caller, wire::decode(call.open_handshake()),
          reply_with<handshake::Offer>(counting(identity.tenant, send)));
    case Call::kFinishHandshake:
      return authority_.finish_handshake(
          caller, wire::bytes_of(call.finish_handshake()),
          reply_with<handshake::Verdict>(counting(identity.tenant, send)));
    case Call::kGetKeys:
      return authority_.keys(caller, call.get_keys().device(), wire::decode(call.get_keys()),
                             reply_with<handshake::KeyHistory>(send));
    case Call::kEnroll:
      return authority_.enroll(caller, checked_enrolment(call.enroll()),
                               reply_with<handshake::Provision>(send));
    case Call::kRevokeDevice:
      return authority_.revoke(caller, call.revoke_device(), reply_with<DeviceRecord>(send));
    case Call::kGetDevice:
      return authority_.device(call.get_device(), reply_with<DeviceRecord>(send));
    case Call::kListDevices:
      return authority_.devices(call.list_devices(), reply_with<std::vector<DeviceRecord>>(send));
    case Call::kGetAudit:
      return authority_.audit_trail(call.get_audit().device(), wire::decode(call.get_audit()),
                                    reply_with<std::vector<handshake::AuditEntry>>(send));
    case Call::kBackUp:
      return authority_.backup(caller, call.back_up(), reply_with<StoreReport>(send));
    case Call::kRestore:
      return authority_.restore(caller, call.restore(), reply_with<StoreReport>(send));
    case Call::kRotateKey:
      return authority_.rotate_key(caller, reply_with<StoreReport>(send));
    case Call::BODY_NOT_SET:
      break;
  }
  throw std::invalid_argument(
      "this daemon does not know the call; it may be older than the client");
}

}  // namespace rbc::daemon
