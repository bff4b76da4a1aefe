#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "protocol/handshake/keys.h"
#include "protocol/handshake/records.h"

namespace rbc::authority {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

struct ThrottleSettings {
  /// Failures in a row that cost no wait. Each further one doubles it, up to `max_wait`.
  int free_failures = 8;
  Duration first_wait = std::chrono::milliseconds(250);
  Duration max_wait = std::chrono::seconds(10);
};

/// What the operator allows. The first scheme and key type serve when a gateway names none.
struct Policy {
  std::vector<std::string> schemes = {"sha3-256"};
  /// The lattice schemes whose response may itself be registered.
  std::vector<std::string> direct_schemes;
  std::vector<std::string> key_types = handshake::key_type_names();
  /// For each allowed number of fragments, the last shell that is searched in each of them.
  std::map<int, int> max_distance = {{1, 4}};
  /// Over all fragments. Without it, any 32 bits would be within 13 of one fragment in five.
  int max_total_distance = 40;
  Duration deadline = std::chrono::seconds(20);
  Duration challenge_lifetime = std::chrono::seconds(30);
  ThrottleSettings throttle;

  /// Fills in the defaults. Throws std::invalid_argument, naming the setting that forbids it.
  [[nodiscard]] handshake::Opening resolve(handshake::Opening opening) const;
};

/// The SQLite file, and the file of the keys that seal its secrets.
struct StoreFiles {
  std::string store;
  std::string keys;

  bool operator==(const StoreFiles&) const = default;
};

struct Settings {
  StoreFiles files;
  Policy policy;
};

}  // namespace rbc::authority
