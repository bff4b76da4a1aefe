#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "daemon/authority/throttle.h"
#include "daemon/authority/writer.h"
#include "protocol/request/request.h"

namespace rbc::authority {

/// All that the authority needs of the pool; a request holds no device name, address or nonce. It
/// is called on the authority's thread and must not block. It calls back once, from any thread;
/// after the authority is gone, that does nothing.
using Searcher = std::function<void(const std::string& tenant, Request request,
                                    std::function<void(const Result&)> on_result)>;

/// The admitted key behind a request.
struct Caller {
  std::string name;
  std::string tenant;
  /// An operator also sees other tenants' devices in the registry.
  bool is_operator = false;
};

/// The service's side of the handshakes in progress. It lives on one thread, to which `searcher`
/// must bring its results.
class Handshakes {
 public:
  using Conclude = std::function<void(handshake::Verdict)>;

  /// Challenges that one gateway may hold unanswered.
  static constexpr int kMaxOpenChallenges = 10'000;

  Handshakes(Policy policy, Store& store, Writer& writer, Searcher searcher);

  handshake::Offer on_opening(const Caller& gateway, const handshake::Opening& opening,
                              Clock::time_point now);
  /// `conclude` is called once, on this thread or the writer's.
  void on_response(const Caller& gateway, ByteView response, Clock::time_point received,
                   const Conclude& conclude);
  void on_time(Clock::time_point now);
  /// The store holds other contents now, and perhaps another signing key.
  void on_restore();
  /// Challenges that are open keep their terms and their distance; a new total applies at once.
  void on_policy(Policy policy);

 private:
  struct Handshake;

  std::shared_ptr<Handshake> draw(const Caller& gateway, const handshake::Opening& opening);
  std::shared_ptr<Handshake> close(handshake::ChallengeId id);
  /// Throws std::invalid_argument if the response does not suit the scheme.
  [[nodiscard]] Request request_for(const Handshake& open) const;
  void on_result(const std::shared_ptr<Handshake>& open, const Result& result,
                 const Conclude& conclude);
  void accept(const std::shared_ptr<Handshake>& open, const Seed& flipped,
              handshake::Verdict verdict, const Conclude& conclude);
  void refuse(const Handshake& open, handshake::Verdict verdict, const Conclude& conclude);

  Policy policy_;
  Store& store_;
  Writer& writer_;
  Searcher searcher_;
  handshake::SigningKey signing_key_;
  handshake::Random random_;
  Throttle throttle_;
  std::map<handshake::ChallengeId, std::shared_ptr<Handshake>> open_;
  std::map<std::string, int> open_by_gateway_;
  /// Of the open challenges. A reload can shorten the lifetime, so this is not their order of
  /// issue.
  std::set<std::pair<Clock::time_point, handshake::ChallengeId>> expiries_;
};

}  // namespace rbc::authority
