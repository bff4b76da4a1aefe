#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/authority/database.h"
#include "daemon/authority/keyring.h"
#include "daemon/authority/working_set.h"
#include "protocol/handshake/device.h"
#include "protocol/handshake/records.h"

namespace rbc::authority {

struct StoredDevice {
  handshake::DeviceRecord record;
  /// Differs for each enrolment.
  std::int64_t enrolment = 0;
  std::optional<std::int64_t> current_key;
};

/// One connection to the enrolments, keys and audit trail, for one thread at a time. Changes belong
/// in a transaction of `database()`. A mistaken request throws std::invalid_argument, and a fault
/// of the disk or the file std::runtime_error.
class Store {
 public:
  /// With write access, a blank database becomes an empty store with a new signing key.
  Store(const std::string& path, Database::Access access, const Keyring& keyring);

  Database& database() { return database_; }

  handshake::SigningKey signing_key();
  std::optional<StoredDevice> find(const std::string& name);
  /// A device that must be there.
  StoredDevice at(const std::string& name);
  WorkingSet working_set(const std::string& name);
  handshake::Secret padding_secret(const std::string& name);

  /// A page of them in order of name, from the first after `after`.
  std::vector<handshake::DeviceRecord> devices(const std::string& after);
  std::int64_t device_count();
  handshake::KeyHistory keys(const StoredDevice& device, const handshake::Page& page);
  /// Of one device, or of all for an empty name.
  std::vector<handshake::AuditEntry> audit_trail(const std::string& name,
                                                 const handshake::Page& page);

  /// Replaces any earlier enrolment of the name, whose keys stay as history.
  handshake::Provision enroll(const std::string& name, const std::string& tenant,
                              const handshake::Image& image, handshake::Random& random);
  /// Ends its key and erases its secrets.
  void revoke(const std::string& name);
  /// Returns the key's version.
  std::int64_t register_key(const StoredDevice& device, const handshake::Terms& terms,
                            ByteView public_key);
  void learn(const StoredDevice& device, const Addresses& addresses, const Seed& flipped);
  void audit(const std::string& actor, std::string_view event, const std::string& device,
             const std::string& detail);

  /// Seals a few secrets after `cursor` under the newest key. Returns the next cursor, or nothing
  /// when none was left.
  std::optional<std::int64_t> reseal(std::int64_t cursor);
  /// Checks the whole file, and that every secret opens.
  void verify();
  /// Writes a snapshot to a new file that only its owner can read, and returns its count of
  /// devices.
  std::int64_t save_copy(const std::string& path);

 private:
  handshake::Secret secret(const Keyring::Binding& binding);
  void set_secret(const Keyring::Binding& binding, ByteView value);

  Database database_;
  const Keyring& keyring_;
};

}  // namespace rbc::authority
