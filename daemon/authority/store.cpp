#include "daemon/authority/store.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <stdexcept>

#include "daemon/authority/schema.h"
#include "support/files.h"
#include "support/text.h"

namespace rbc::authority {
namespace {

using handshake::Secret;

constexpr std::string_view kSigningKey = "signing key";
constexpr std::string_view kWorkingSet = "working set";
constexpr std::string_view kReserve = "reserve";
constexpr std::string_view kPaddingSecret = "padding secret";

/// Few enough that handshakes wait only milliseconds for a key rotation.
constexpr int kResealBatch = 64;
/// A page of keys ends once it has this many bytes of them. Any client may ask for one, and the
/// replies that it leaves unread are bounded only in number.
constexpr std::size_t kKeyBytesPerPage = 4096;

handshake::UnixMillis now() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

/// A row of `SELECT * FROM devices`.
StoredDevice device_of(const Rows& row) {
  const auto count = [&](int column) { return static_cast<std::uint32_t>(row.integer(column)); };
  return {.record = {.name = row.text(0),
                     .tenant = row.text(1),
                     .enrolled_at = row.integer(3),
                     .revoked_at = row.optional_integer(4),
                     .authenticated_at = row.optional_integer(5),
                     .readouts = count(6),
                     .memory_bytes = count(7),
                     .working_cells = count(8),
                     .reserve_cells = count(9),
                     .retired_cells = count(10),
                     .error_rate = row.real(11),
                     .keys = row.integer(12)},
          .enrolment = row.integer(2),
          .current_key = row.optional_integer(13)};
}

int bounded(int limit) {
  return limit > 0 ? std::min(limit, handshake::Page::kMaxLimit) : handshake::Page::kMaxLimit;
}

std::int64_t end_of(const handshake::Page& page) {
  return page.before > 0 ? page.before : std::numeric_limits<std::int64_t>::max();
}

}  // namespace

Store::Store(const std::string& path, Database::Access access, const Keyring& keyring)
    : database_(path, access), keyring_(keyring) {
  const bool writable = access == Database::Access::kWrite;
  const bool fresh = writable && is_blank(database_);
  if (!fresh) check_schema(database_);
  if (!writable) return;
  // FULL syncs each commit, so what was acknowledged also survives a power cut.
  database_.script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
      "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 4096;"
      "PRAGMA journal_size_limit = 33554432");
  if (!fresh) return;
  database_.run("BEGIN IMMEDIATE");
  create_schema(database_);
  set_secret({kSigningKey}, Secret(handshake::Random().bytes(handshake::kServiceKeyBytes)).view());
  database_.run("COMMIT");
}

Secret Store::secret(const Keyring::Binding& binding) {
  Rows rows = database_.query("SELECT sealed FROM secrets WHERE device = ? AND purpose = ?",
                              binding.device, binding.purpose);
  return keyring_.open(binding, rows.next() ? rows.blob(0) : ByteView());
}

void Store::set_secret(const Keyring::Binding& binding, ByteView value) {
  database_.run(
      "INSERT INTO secrets (device, purpose, sealed) VALUES (?, ?, ?) "
      "ON CONFLICT (device, purpose) DO UPDATE SET sealed = excluded.sealed",
      binding.device, binding.purpose, keyring_.seal(binding, value));
}

handshake::SigningKey Store::signing_key() {
  return handshake::SigningKey(secret({kSigningKey}).view());
}

std::optional<StoredDevice> Store::find(const std::string& name) {
  Rows rows = database_.query("SELECT * FROM devices WHERE name = ?", name);
  return rows.next() ? std::optional(device_of(rows)) : std::nullopt;
}

StoredDevice Store::at(const std::string& name) {
  if (std::optional<StoredDevice> device = find(name)) return *device;
  throw std::invalid_argument("no device " + quote(name) +
                              " is enrolled; `rbc device list` shows those that are");
}

WorkingSet Store::working_set(const std::string& name) {
  return WorkingSet(secret({kWorkingSet, name}).view());
}

Secret Store::padding_secret(const std::string& name) { return secret({kPaddingSecret, name}); }

std::vector<handshake::DeviceRecord> Store::devices(const std::string& after) {
  std::vector<handshake::DeviceRecord> records;
  Rows rows = database_.query("SELECT * FROM devices WHERE name > ? ORDER BY name LIMIT ?", after,
                              handshake::Page::kMaxLimit);
  while (rows.next()) records.push_back(device_of(rows).record);
  return records;
}

std::int64_t Store::device_count() { return database_.number("SELECT count(*) FROM devices"); }

handshake::KeyHistory Store::keys(const StoredDevice& device, const handshake::Page& page) {
  handshake::KeyHistory history{.revoked = device.record.revoked_at.has_value()};
  // A key that came after `device` was read must not push the current one off the page.
  Rows rows = database_.query(
      "SELECT version, key_type, scheme, public_key, registered_at FROM keys "
      "WHERE device = ? AND version < ? ORDER BY version DESC LIMIT ?",
      device.record.name, std::min(end_of(page), device.record.keys + 1), bounded(page.limit));
  for (std::size_t bytes = 0; bytes < kKeyBytesPerPage && rows.next();) {
    const ByteView key = rows.blob(3);
    bytes += key.size();
    history.keys.push_back({rows.integer(0), rows.text(1), rows.text(2),
                            Bytes(key.begin(), key.end()), rows.integer(4),
                            rows.integer(0) == device.current_key});
  }
  return history;
}

std::vector<handshake::AuditEntry> Store::audit_trail(const std::string& name,
                                                      const handshake::Page& page) {
  Rows rows =
      name.empty()
          ? database_.query("SELECT * FROM audit WHERE number < ? ORDER BY number DESC LIMIT ?",
                            end_of(page), bounded(page.limit))
          : database_.query(
                "SELECT * FROM audit WHERE device = ? AND number < ? ORDER BY number DESC LIMIT ?",
                name, end_of(page), bounded(page.limit));
  std::vector<handshake::AuditEntry> entries;
  while (rows.next()) {
    entries.push_back(
        {rows.integer(0), rows.integer(1), rows.text(2), rows.text(3), rows.text(4), rows.text(5)});
  }
  return entries;
}

handshake::Provision Store::enroll(const std::string& name, const std::string& tenant,
                                   const handshake::Image& image, handshake::Random& random) {
  CellList reserve;
  const WorkingSet working(image, reserve);
  handshake::Provision provision{name, signing_key().public_key(),
                                 Secret(random.bytes(handshake::kPaddingSecretBytes))};
  const std::optional<StoredDevice> earlier = find(name);
  const std::uint64_t enrolment = std::uint64_t{random()} << 31 ^ random();
  database_.run("REPLACE INTO devices VALUES (?, ?, ?, ?, NULL, NULL, ?, ?, ?, ?, 0, ?, ?, NULL)",
                name, tenant, enrolment, now(), image.readouts, image.memory_bytes, working.size(),
                reserve.size(), image.error_rate, earlier ? earlier->record.keys : 0);
  set_secret({kPaddingSecret, name}, provision.padding_secret.view());
  set_secret({kWorkingSet, name}, working.encode().view());
  set_secret({kReserve, name}, reserve.encode().view());
  return provision;
}

void Store::revoke(const std::string& name) {
  database_.run(
      "UPDATE devices SET revoked_at = ?, current_key = NULL, working_cells = 0, reserve_cells = 0 "
      "WHERE name = ?",
      now(), name);
  database_.run("DELETE FROM secrets WHERE device = ?", name);
}

std::int64_t Store::register_key(const StoredDevice& device, const handshake::Terms& terms,
                                 ByteView public_key) {
  const std::int64_t version = device.record.keys + 1;
  const handshake::UnixMillis time = now();
  database_.run("INSERT INTO keys VALUES (NULL, ?, ?, ?, ?, ?, ?)", terms.device, version,
                terms.key_type, terms.scheme, public_key, time);
  database_.run(
      "UPDATE devices SET keys = ?1, current_key = ?1, authenticated_at = ?2 WHERE name = ?3",
      version, time, terms.device);
  return version;
}

void Store::learn(const StoredDevice& device, const Addresses& addresses, const Seed& flipped) {
  const std::string& name = device.record.name;
  WorkingSet working = working_set(name);
  const std::size_t retired = working.learn(addresses, flipped);
  std::size_t reserve_cells = device.record.reserve_cells;
  if (reserve_cells > 0 && working.wants_refill()) {
    CellList reserve(secret({kReserve, name}).view());
    working.refill(reserve);
    reserve_cells = reserve.size();
    set_secret({kReserve, name}, reserve.encode().view());
  }
  set_secret({kWorkingSet, name}, working.encode().view());
  database_.run(
      "UPDATE devices SET working_cells = ?, reserve_cells = ?, retired_cells = retired_cells + ?, "
      "error_rate = ? WHERE name = ?",
      working.size(), reserve_cells, retired, working.mean_error_rate(), name);
}

void Store::audit(const std::string& actor, std::string_view event, const std::string& device,
                  const std::string& detail) {
  database_.run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", now(), actor, event, device,
                detail);
}

std::optional<std::int64_t> Store::reseal(std::int64_t cursor) {
  std::vector<std::pair<std::int64_t, Bytes>> resealed;
  {
    Rows rows = database_.query("SELECT * FROM secrets WHERE id > ? ORDER BY id LIMIT ?", cursor,
                                kResealBatch);
    while (rows.next()) {
      const std::string device = rows.text(1);
      const std::string purpose = rows.text(2);
      const Secret value = keyring_.open({purpose, device}, rows.blob(3));
      resealed.emplace_back(rows.integer(0), keyring_.seal({purpose, device}, value.view()));
    }
  }
  for (const auto& [id, sealed] : resealed) {
    database_.run("UPDATE secrets SET sealed = ? WHERE id = ?", sealed, id);
  }
  return resealed.empty() ? std::nullopt : std::optional(resealed.back().first);
}

void Store::verify() {
  if (Rows check = database_.query("PRAGMA integrity_check(1)");
      !check.next() || check.text(0) != "ok") {
    throw std::runtime_error(printable(database_.path()) + " is damaged; use another backup");
  }
  signing_key();
  Rows rows = database_.query("SELECT * FROM secrets");
  while (rows.next()) static_cast<void>(keyring_.open({rows.text(2), rows.text(1)}, rows.blob(3)));
}

std::int64_t Store::save_copy(const std::string& path) {
  create_private_file(path, "");
  try {
    Database copy(path, Database::Access::kWrite);
    database_.copy_to(copy);
    // One plain file, which can be read without leaving others beside it.
    copy.script("PRAGMA journal_mode = DELETE");
    return copy.number("SELECT count(*) FROM devices");
  } catch (const std::exception&) {
    unlink(path.c_str());
    throw;
  }
}

}  // namespace rbc::authority
