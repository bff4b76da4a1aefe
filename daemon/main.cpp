#include <csignal>

#include "daemon/daemon.h"
#include "protocol/wire/codec.h"
#include "support/command.h"
#include "support/text.h"

int main(int argc, char** argv) {
  using namespace rbc;
  std::string config_path;
  bool check = false;
  Command program("rbcd", "The rbc-pool daemon: queues searches and leases them to workers.");
  program.config(config_path)
      .flag("--check", "Validate the configuration and the keys, then exit", check)
      .examples(
          "  rbcd --config pool/rbcd.yaml\n"
          "  rbcd --config pool/rbcd.yaml --check\n\n"
          "SIGHUP reloads keys, tenants and limits. SIGTERM lets requests finish, then stops.")
      .action([&] {
        if (check) {
          const rbc::daemon::Settings settings = rbc::daemon::load_settings(config_path);
          print(printable(config_path) + " is valid and admits " +
                std::to_string(settings.admitted.size()) + " keys\n");
        } else {
          std::signal(SIGPIPE, SIG_IGN);
          raise_descriptor_limit();
          wire::silence_protobuf();
          rbc::daemon::Daemon(config_path).run();
        }
        return kExitSuccess;
      });
  return program.run(argc, argv);
}
