#include <memory>

#include "cli/commands.h"
#include "cli/common/device_output.h"
#include "protocol/client/devices.h"
#include "support/table.h"

namespace rbc::cli {
namespace {

using handshake::AuditEntry;

struct Options {
  std::string config;
  std::string device;
  int limit = 20;
  bool json = false;
};

int run(const Options& options) {
  Connection connection(wire::load_endpoint(options.config));
  const auto fetch = [&](const handshake::Page& page) {
    return DeviceClient(connection).audit_trail(options.device, page);
  };
  Table table({"TIME", "ACTOR", "EVENT", "DEVICE", "DETAIL"});
  Json entries = Json::array();
  for (const AuditEntry& entry : newest(options.limit, &AuditEntry::number, fetch)) {
    table.add({time_text(entry.time), entry.actor, entry.event, entry.device, entry.detail});
    entries.push(Json::object()
                     .set("number", entry.number)
                     .set("time", time_text(entry.time))
                     .set("actor", entry.actor)
                     .set("event", entry.event)
                     .set("device", entry.device.empty() ? Json() : Json(entry.device))
                     .set("detail", entry.detail));
  }
  print(options.json ? Json::object().set("entries", entries).text() + "\n" : table.text());
  return kExitSuccess;
}

}  // namespace

void add_audit(Command& program) {
  const auto options = std::make_shared<Options>();
  program.subcommand("audit", "Show who enrolled, authenticated or revoked what, newest first")
      .option("DEVICE", "NAME", "Only this one", options->device)
      .config(options->config)
      .option("--limit", "How many entries, or 0 for all (default: 20)", options->limit, 0,
              1'000'000'000)
      .flag("--json", "Print JSON", options->json)
      .examples("  rbc audit lamp --config pool/client.yaml --limit 100")
      .action([options] { return run(*options); });
}

}  // namespace rbc::cli
