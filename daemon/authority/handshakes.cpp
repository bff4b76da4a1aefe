#include "daemon/authority/handshakes.h"

#include <algorithm>
#include <stdexcept>

#include "protocol/handshake/encoding.h"
#include "protocol/handshake/transcript.h"
#include "support/log.h"
#include "support/text.h"
#include "support/units.h"

namespace rbc::authority {

using handshake::Decision;
using handshake::Transcript;
using handshake::Verdict;

struct Handshakes::Handshake {
  Caller gateway;
  handshake::Terms terms;
  std::int64_t enrolment = 0;
  int max_distance = 0;
  Duration deadline{};
  Clock::time_point expiry;
  Draw cells;
  handshake::Secret padding_secret;
  Bytes signed_challenge;
  // From the response:
  Bytes nonce;
  Bytes responses;

  ~Handshake() { handshake::wipe(std::as_writable_bytes(std::span(cells.values.bytes))); }
  [[nodiscard]] Throttle::Pair pair() const { return {gateway.name, terms.device}; }
  [[nodiscard]] Transcript transcript() const { return {terms, signed_challenge, nonce}; }
};

namespace {

constexpr Duration kRetrySoon = std::chrono::seconds(1);

Verdict rejected(std::string reason, std::optional<Duration> retry_after = {}) {
  return {Decision::kRejected, std::move(reason), retry_after};
}

Verdict denied(std::string reason) { return {Decision::kDenied, std::move(reason)}; }

Verdict throttled(Duration wait) {
  return rejected("too many attempts of this device through this gateway; try again in " +
                      format_duration(wait),
                  wait);
}

/// The pool's own reason for a miss might say how far it got, so the gateway does not see it.
Verdict verdict_without_seed(const Result& result) {
  switch (result.outcome) {
    case Outcome::kFound:
    case Outcome::kExhausted:
      return denied("the response does not match the enrolled device");
    case Outcome::kDeadlineMissed:
      return {Decision::kDeadlineMissed, "the search did not end within the deadline"};
    default:
      return rejected("the pool cannot search now: " + result.reason, result.retry_after);
  }
}

Seed joined_seed(const Result& result) {
  std::vector<Seed> fragments;
  for (const std::optional<Match>& match : result.parts) {
    if (match) fragments.push_back(match->seed);
  }
  return Transcript::join(fragments);
}

std::string describe(const handshake::Terms& terms) {
  std::string text = "scheme " + terms.scheme + ", key type " + terms.key_type;
  if (terms.fragments > 1) text += ", " + std::to_string(terms.fragments) + " fragments";
  if (terms.noise > 0) text += ", noise " + std::to_string(terms.noise);
  return text;
}

}  // namespace

Handshakes::Handshakes(Policy policy, Store& store, Writer& writer, Searcher searcher)
    : policy_(std::move(policy)),
      store_(store),
      writer_(writer),
      searcher_(std::move(searcher)),
      signing_key_(store.signing_key()),
      throttle_(policy_.throttle) {}

handshake::Offer Handshakes::on_opening(const Caller& gateway, const handshake::Opening& opening,
                                        Clock::time_point now) {
  if (const auto wait = throttle_.wait({gateway.name, opening.terms.device}, now)) {
    return {.refusal = throttled(*wait)};
  }
  if (open_by_gateway_[gateway.name] >= kMaxOpenChallenges) {
    return {.refusal = rejected("this gateway holds too many unanswered challenges", kRetrySoon)};
  }
  std::shared_ptr<Handshake> open;
  try {
    open = draw(gateway, policy_.resolve(opening));
  } catch (const std::invalid_argument& error) {
    return {.refusal = rejected(error.what())};
  } catch (const std::runtime_error& error) {
    log::error("cannot read a device from the store", {{"cause", error.what()}});
    return {.refusal = rejected("the store cannot be read; the daemon's log has the cause")};
  }

  handshake::Challenge challenge{.terms = open->terms, .addresses = open->cells.addresses};
  std::ranges::copy(random_.bytes(challenge.id.size()), challenge.id.begin());
  open->signed_challenge = sign_challenge(challenge, signing_key_);
  open->expiry = now + policy_.challenge_lifetime;
  open_.emplace(challenge.id, open);
  ++open_by_gateway_[gateway.name];
  expiries_.emplace(open->expiry, challenge.id);
  return {open->signed_challenge, policy_.challenge_lifetime, open->deadline};
}

std::shared_ptr<Handshakes::Handshake> Handshakes::draw(const Caller& gateway,
                                                        const handshake::Opening& opening) {
  const std::string& name = opening.terms.device;
  const std::optional<StoredDevice> device = store_.find(name);
  if (!device || device->record.tenant != gateway.tenant) {
    throw std::invalid_argument("no device " + quote(name) + " is enrolled for tenant " +
                                quote(gateway.tenant));
  }
  if (device->record.revoked_at)
    throw std::invalid_argument("device " + quote(name) + " is revoked");
  auto open = std::make_shared<Handshake>();
  open->gateway = gateway;
  open->terms = opening.terms;
  open->enrolment = device->enrolment;
  open->max_distance = policy_.max_distance.at(opening.terms.fragments);
  open->deadline = opening.deadline.value_or(policy_.deadline);
  open->cells = store_.working_set(name).draw(random_);
  if (opening.terms.fragments > 1) open->padding_secret = store_.padding_secret(name);
  return open;
}

std::shared_ptr<Handshakes::Handshake> Handshakes::close(handshake::ChallengeId id) {
  auto entry = open_.extract(id);
  if (!entry) return nullptr;
  --open_by_gateway_[entry.mapped()->gateway.name];
  expiries_.erase({entry.mapped()->expiry, id});
  return std::move(entry.mapped());
}

void Handshakes::on_response(const Caller& gateway, ByteView response, Clock::time_point received,
                             const Conclude& conclude) {
  handshake::ResponseFields fields;
  try {
    fields = handshake::split_response(response);
  } catch (const std::invalid_argument& error) {
    return conclude(denied(error.what()));
  }
  const auto found = open_.find(fields.id);
  if (found == open_.end() || found->second->gateway.name != gateway.name ||
      received > found->second->expiry) {
    return conclude(denied("the challenge is used, expired or unknown; ask for a new one"));
  }
  const std::shared_ptr<Handshake> open = close(fields.id);
  open->nonce.assign(fields.nonce.begin(), fields.nonce.end());
  open->responses.assign(fields.responses.begin(), fields.responses.end());
  if (const auto wait = throttle_.wait(open->pair(), Clock::now())) {
    return conclude(throttled(*wait));
  }

  throttle_.on_search(open->pair());
  Request request;
  try {
    request = request_for(*open);
  } catch (const std::invalid_argument&) {
    throttle_.on_end(open->pair(), Throttle::End::kFailure, Clock::now());
    return refuse(*open, denied("the response is malformed for its scheme"), conclude);
  }
  request.deadline = open->deadline - (Clock::now() - received);
  if (request.deadline <= Duration::zero()) {
    return on_result(open, {.outcome = Outcome::kDeadlineMissed}, conclude);
  }
  searcher_(gateway.tenant, std::move(request),
            [this, open, conclude](const Result& result) { on_result(open, result, conclude); });
}

Request Handshakes::request_for(const Handshake& open) const {
  const Transcript transcript = open.transcript();
  const Seed reference = transcript.mask(open.cells.values);
  const Target inputs = transcript.blank_target();
  const double noise = static_cast<double>(open.terms.noise) / kSeedBits;
  Request request{.scheme = inputs.scheme,
                  .plaintext = inputs.plaintext,
                  .iv = inputs.iv,
                  .max_distance = std::min(open.max_distance, policy_.max_total_distance),
                  .bits = kSeedBits / open.terms.fragments};
  handshake::FieldReader responses(open.responses);
  for (int number = 0; number < open.terms.fragments; ++number) {
    RequestPart& part = request.parts.emplace_back();
    part.seed = transcript.fragment(reference, number, open.padding_secret.view());
    handshake::append(part.response, responses.bytes(inputs.response.size()));
    for (int bit = 0; bit < request.bits; ++bit) {
      const double own = open.cells.flip_probabilities[number * request.bits + bit];
      part.flip_probabilities.push_back(own + noise - 2 * own * noise);
    }
  }
  if (!responses.done()) throw std::invalid_argument("the response is too long");
  validate(request);
  return request;
}

void Handshakes::on_result(const std::shared_ptr<Handshake>& open, const Result& result,
                           const Conclude& conclude) {
  if (result.outcome == Outcome::kFound) {
    const Transcript transcript = open->transcript();
    const Seed seed = joined_seed(result);
    const Seed reference = transcript.mask(open->cells.values);
    // Deriving the response again also ties a direct handshake's whole key to the transcript.
    if (hamming_distance(seed, reference) <= policy_.max_total_distance &&
        transcript.responses(seed, open->padding_secret.view()) == open->responses) {
      throttle_.on_end(open->pair(), Throttle::End::kSuccess, Clock::now());
      handshake::Agreement agreement = transcript.agree(seed, open->responses);
      Seed flipped;
      for (std::size_t i = 0; i < kSeedBytes; ++i) {
        flipped.bytes[i] = seed.bytes[i] ^ reference.bytes[i];
      }
      return accept(open, flipped,
                    {.decision = Decision::kAuthenticated,
                     .confirmation = std::move(agreement.confirmation),
                     .public_key = std::move(agreement.key.public_key)},
                    conclude);
    }
  }
  Verdict verdict = verdict_without_seed(result);
  const bool searched = verdict.decision != Decision::kRejected;
  throttle_.on_end(open->pair(), searched ? Throttle::End::kFailure : Throttle::End::kNotSearched,
                   Clock::now());
  searched ? refuse(*open, std::move(verdict), conclude) : conclude(std::move(verdict));
}

void Handshakes::accept(const std::shared_ptr<Handshake>& open, const Seed& flipped,
                        Verdict verdict, const Conclude& conclude) {
  const auto outcome = std::make_shared<Verdict>(std::move(verdict));
  const auto apply = [open, flipped, outcome](Store& store) {
    const handshake::Terms& terms = open->terms;
    const std::optional<StoredDevice> device = store.find(terms.device);
    if (!device || device->record.revoked_at || device->enrolment != open->enrolment) {
      *outcome = denied("the device was revoked or enrolled again after the challenge");
      return store.audit(open->gateway.name, name_of(outcome->decision), terms.device,
                         outcome->reason);
    }
    const std::int64_t version = store.register_key(*device, terms, outcome->public_key);
    if (terms.noise == 0) store.learn(*device, open->cells.addresses, flipped);
    store.audit(open->gateway.name, name_of(outcome->decision), terms.device,
                "key " + std::to_string(version) + ", " + describe(terms));
  };
  writer_.post(
      {apply, [outcome, conclude](const std::optional<Failure>& failure) {
         conclude(failure ? rejected("the key could not be stored: " + failure->reason, kRetrySoon)
                          : std::move(*outcome));
       }});
}

void Handshakes::refuse(const Handshake& open, Verdict verdict, const Conclude& conclude) {
  auto apply = [actor = open.gateway.name, terms = open.terms,
                decision = verdict.decision](Store& store) {
    store.audit(actor, name_of(decision), terms.device, describe(terms));
  };
  writer_.post({std::move(apply), [verdict = std::move(verdict), conclude](
                                      const std::optional<Failure>&) { conclude(verdict); }});
}

void Handshakes::on_time(Clock::time_point now) {
  while (!expiries_.empty() && expiries_.begin()->first < now) close(expiries_.begin()->second);
  throttle_.on_time(now);
}

void Handshakes::on_policy(Policy policy) {
  policy_ = std::move(policy);
  throttle_.configure(policy_.throttle);
}

void Handshakes::on_restore() { signing_key_ = store_.signing_key(); }

}  // namespace rbc::authority
