// Enrols error-free simulated devices in a running pool, then plays gateway and devices as fast as
// it can. handshake_rate.py starts the pool and runs this.

#include <algorithm>

#include "protocol/client/devices.h"
#include "protocol/wire/authority_codec.h"
#include "protocol/wire/client.pb.h"
#include "support/command.h"
#include "support/json_writer.h"
#include "support/units.h"

namespace rbc {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A full working set, which is what each handshake reads and rewrites, and no reserve.
constexpr std::uint32_t kCells = 4096;

struct Options {
  std::string config;
  int enrolled = 0;
  int devices = 10'000;
  int seconds = 5;
  int in_flight = 64;
};

std::string name_of(int device) { return "simulated-" + std::to_string(device); }

Bytes memory_of(int device) { return handshake::Random(device).bytes(kCells / 8); }

handshake::Enrolment enrolment_of(int device) {
  const Bytes memory = memory_of(device);
  handshake::Image image{.error_rate = 1e-5, .readouts = 10, .memory_bytes = kCells / 8};
  for (std::uint32_t a = 0; a < kCells; ++a)
    image.cells.push_back({a, handshake::cell_value(memory, a)});
  return {.device = name_of(device), .image = std::move(image)};
}

void enroll(Connection& connection, const Options& options) {
  int waiting = 0;
  for (int device = options.enrolled; device < options.devices || waiting > 0;) {
    for (; device < options.devices && waiting < options.in_flight; ++device, ++waiting) {
      wire::Call call;
      wire::encode(enrolment_of(device), *call.mutable_authority());
      connection.start(std::move(call), 60s, Connection::Repeat::kNever,
                       [&](const wire::Reply* reply) {
                         if (reply == nullptr)
                           throw std::runtime_error("an enrolment got no answer");
                         if (reply->has_refusal())
                           throw std::runtime_error(reply->refusal().reason());
                         --waiting;
                       });
    }
    connection.poll(1s);
  }
}

int run(const Options& options) {
  Connection connection(wire::load_endpoint(options.config));
  DeviceClient client(connection);
  enroll(connection, options);
  handshake::Enrolment spare = enrolment_of(-1);
  spare.replace = true;
  const Bytes service_key = client.enroll(spare).service_key;

  handshake::Random random;
  std::vector<double> latencies;
  int waiting = 0;
  const Clock::time_point began = Clock::now();
  const auto running = [&] { return Clock::now() - began < std::chrono::seconds(options.seconds); };
  do {
    for (; running() && waiting < options.in_flight; ++waiting) {
      const int device = static_cast<int>(random() % options.devices);
      const auto play = [&, device](ByteView challenge) {
        return answer_challenge({name_of(device), service_key}, challenge, memory_of(device),
                                handshake::Entropy::draw(random));
      };
      client.authenticate({{name_of(device)}}, play, [&, opened = Clock::now()](const auto& end) {
        if (!end.key) throw std::runtime_error("a handshake failed: " + end.verdict.reason);
        latencies.push_back(to_milliseconds(Clock::now() - opened));
        --waiting;
      });
    }
    connection.poll(100ms);
  } while (running() || waiting > 0);

  const double elapsed = to_seconds(Clock::now() - began);
  std::sort(latencies.begin(), latencies.end());
  print(Json::object()
            .set("handshakes", latencies.size())
            .set("per_second", latencies.size() / elapsed)
            .set("median_ms", latencies.at(latencies.size() / 2))
            .text() +
        "\n");
  return kExitSuccess;
}

}  // namespace
}  // namespace rbc

int main(int argc, char** argv) {
  rbc::Options options;
  rbc::Command program("handshake_load", "Measures handshakes per second with simulated devices.");
  program.config(options.config)
      .option("--devices", "How many take part", options.devices, 1, 1'000'000)
      .option("--enrolled", "How many of them an earlier run enrolled", options.enrolled, 0,
              1'000'000)
      .option("--seconds", "How long to measure", options.seconds, 1, 600)
      .option("--in-flight", "Handshakes at once", options.in_flight, 1, 1000)
      .action([&] { return rbc::run(options); });
  return program.run(argc, argv);
}
