#include <algorithm>
#include <cmath>
#include <csignal>
#include <memory>

#include "cli/commands.h"
#include "cli/common/progress_bar.h"
#include "cli/common/result_output.h"
#include "cli/common/simulated_puf.h"
#include "protocol/client/client.h"
#include "support/process.h"
#include "support/table.h"
#include "support/units.h"

namespace rbc::cli {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;

/// So that a generator that has fallen behind still reads its answers.
constexpr int kSendsPerPoll = 64;

struct Options {
  std::string config;
  SimulatedPuf puf;
  double rate = 0;
  nanoseconds duration{};
  std::optional<nanoseconds> deadline;
  bool json = false;
};

struct Tally {
  std::size_t sent = 0;
  std::size_t in_range = 0;
  std::size_t wrong = 0;
  std::array<std::size_t, kOutcomeNames.size()> outcomes{};
  /// Of the requests that were found, as the client sees them.
  std::vector<nanoseconds> latencies;
  /// The time over which requests were sent.
  nanoseconds sending{};

  void judge(const Seed& truth, bool was_in_range, const Result& result, nanoseconds latency) {
    ++outcomes[static_cast<int>(result.outcome)];
    const bool found = result.outcome == Outcome::kFound;
    if (found && was_in_range && result.parts.at(0) && result.parts[0]->seed == truth) {
      latencies.push_back(latency);
    } else if (found || (was_in_range && result.outcome == Outcome::kExhausted)) {
      ++wrong;
    }
  }

  [[nodiscard]] double per_second(std::size_t count) const {
    return static_cast<double>(count) / to_seconds(std::max(sending, 1ns));
  }
  /// Requires sorted latencies.
  [[nodiscard]] nanoseconds percentile(double share) const {
    return latencies[static_cast<std::size_t>(
                         std::ceil(share * static_cast<double>(latencies.size()))) -
                     1];
  }
};

constexpr auto kPercentiles = std::to_array<std::pair<const char*, double>>(
    {{"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}, {"max", 1}});

Json to_json(const Tally& tally) {
  Json outcomes = Json::object();
  for (std::size_t i = 0; i < kOutcomeNames.size(); ++i)
    outcomes.set(kOutcomeNames[i], tally.outcomes[i]);
  Json latency = Json::object();
  for (const auto& [name, share] : kPercentiles) {
    latency.set(name,
                tally.latencies.empty() ? Json() : json_milliseconds(tally.percentile(share)));
  }
  return Json::object()
      .set("devices", "simulated")
      .set("sent", tally.sent)
      .set("sent_per_second", tally.per_second(tally.sent))
      .set("in_range", tally.in_range)
      .set("outcomes", outcomes)
      .set("wrong", tally.wrong)
      .set("goodput_per_second", tally.per_second(tally.latencies.size()))
      .set("latency_ms", latency);
}

std::string to_text(const Tally& tally) {
  Table table({"Simulated devices", ">"});
  table.add({"sent", std::to_string(tally.sent)});
  table.add({"sent per second", format_count(tally.per_second(tally.sent))});
  table.add({"within max distance", std::to_string(tally.in_range)});
  for (std::size_t i = 0; i < kOutcomeNames.size(); ++i) {
    if (tally.outcomes[i] > 0)
      table.add({std::string(kOutcomeNames[i]), std::to_string(tally.outcomes[i])});
  }
  table.add({"wrong answers", std::to_string(tally.wrong)});
  table.add({"goodput per second", format_count(tally.per_second(tally.latencies.size()))});
  for (const auto& [name, share] : kPercentiles) {
    if (tally.latencies.empty()) break;
    table.add({std::string("latency of found, ") + name, format_duration(tally.percentile(share))});
  }
  return table.text();
}

void send_one(Options& options, Client& client, Tally& tally) {
  SimulatedPuf::Reading reading = options.puf.read();
  reading.request.deadline = options.deadline;
  ++tally.sent;
  tally.in_range += reading.in_range ? 1 : 0;
  client.submit(reading.request, [&tally, truth = reading.seed, in_range = reading.in_range,
                                  sent = Clock::now()](const Result& result) {
    tally.judge(truth, in_range, result, Clock::now() - sent);
  });
}

/// Poisson arrivals that never wait for answers. Returns false if it was interrupted.
bool generate(Options& options, Tally& tally) {
  Client client(wire::load_endpoint(options.config));
  const Doorbell doorbell;
  Signals signals({SIGINT, SIGTERM}, doorbell);
  ProgressBar bar;
  std::exponential_distribution gap(options.rate);
  const auto began = Clock::now();
  const auto end = began + options.duration;
  auto next = began;
  for (auto now = began; now < end || client.in_flight() > 0; now = Clock::now()) {
    for (int burst = 0; burst < kSendsPerPoll && next <= now && now < end; ++burst) {
      send_one(options, client, tally);
      next += from_seconds(std::min(gap(options.puf.random()), 1e8));
    }
    tally.sending = std::min(now, end) - began;
    const auto until = now < end ? std::min({next, end, now + 100ms}) : now + 100ms;
    client.poll(until - Clock::now(), {doorbell.descriptor()});
    if (signals.take_stop()) return false;
    if (bar.due())
      bar.show(std::round(to_seconds(tally.sending)), to_seconds(options.duration), "s");
  }
  tally.sending = options.duration;
  return true;
}

int run(Options& options) {
  Tally tally;
  const bool complete = generate(options, tally);
  std::sort(tally.latencies.begin(), tally.latencies.end());
  print(options.json ? to_json(tally).text() + "\n" : to_text(tally));
  return tally.wrong > 0 ? kExitNegative : complete ? kExitSuccess : kExitInterrupted;
}

}  // namespace

void add_load(Command& program) {
  const auto options = std::make_shared<Options>();
  Command command =
      program.subcommand("load", "Load the pool with simulated devices and check every answer");
  command.config(options->config);
  options->puf.add_flags(command);
  command
      .option(
          "--rate", "PER_SECOND", "The mean rate of arrivals",
          [options](const std::string& text) { options->rate = parse_rate(text); },
          Command::Need::kRequired)
      .option(
          "--duration", "TIME", "How long to send, such as 30s",
          [options](const std::string& text) { options->duration = parse_duration(text); },
          Command::Need::kRequired)
      .option("--deadline", "TIME", "Of each request (default: the daemon's)",
              [options](const std::string& text) { options->deadline = parse_duration(text); })
      .flag("--json", "Print JSON", options->json)
      .examples(
          "  rbc load --config pool/client.yaml --scheme aes256 --rate 50 --duration 30s \\\n"
          "      --bit-error-rate 0.8% --max-distance 4 --deadline 2s --unmatched 5%\n\n"
          "The exit status is 1 if any answer was wrong.")
      .action([options] { return run(*options); });
}

}  // namespace rbc::cli
