#include "daemon/authority/schema.h"

#include <stdexcept>
#include <string>

#include "support/text.h"

namespace rbc::authority {
namespace {

constexpr std::int64_t kApplicationId = 0x52424353;  // "RBCS"
constexpr std::int64_t kFormatVersion = 1;

constexpr const char* kTables = R"(
CREATE TABLE devices (
  name TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  enrolment INTEGER NOT NULL,  -- random, so that a challenge cannot outlive its enrolment
  enrolled_at INTEGER NOT NULL,  -- all times are milliseconds since 1970
  revoked_at INTEGER,
  authenticated_at INTEGER,
  readouts INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  working_cells INTEGER NOT NULL,
  reserve_cells INTEGER NOT NULL,
  retired_cells INTEGER NOT NULL,
  error_rate REAL NOT NULL,
  keys INTEGER NOT NULL,
  current_key INTEGER  -- a version in keys
) WITHOUT ROWID;

CREATE TABLE secrets (
  id INTEGER PRIMARY KEY,
  device TEXT NOT NULL,  -- empty for the service's own
  purpose TEXT NOT NULL,
  sealed BLOB NOT NULL,
  UNIQUE (device, purpose)
);

CREATE TABLE keys (
  id INTEGER PRIMARY KEY,
  device TEXT NOT NULL,
  version INTEGER NOT NULL,
  key_type TEXT NOT NULL,
  scheme TEXT NOT NULL,
  public_key BLOB NOT NULL,
  registered_at INTEGER NOT NULL,
  UNIQUE (device, version)
);

CREATE TABLE audit (
  number INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  actor TEXT NOT NULL,
  event TEXT NOT NULL,
  device TEXT NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX audit_by_device ON audit (device);
)";

}  // namespace

bool is_blank(Database& database) {
  return database.number("SELECT count(*) FROM sqlite_master") == 0;
}

void create_schema(Database& database) {
  database.script(kTables);
  database.script("PRAGMA application_id = " + std::to_string(kApplicationId) +
                  "; PRAGMA user_version = " + std::to_string(kFormatVersion));
}

void check_schema(Database& database) {
  const std::string path = printable(database.path());
  if (database.number("PRAGMA application_id") != kApplicationId) {
    throw std::runtime_error(path + " is not an rbc-pool store");
  }
  const std::int64_t version = database.number("PRAGMA user_version");
  if (version != kFormatVersion) {
    throw std::runtime_error(path + " has format version " + std::to_string(version) +
                             ", and this build reads " + std::to_string(kFormatVersion) +
                             "; use the rbcd that wrote it, or a later one");
  }
}

}  // namespace rbc::authority
