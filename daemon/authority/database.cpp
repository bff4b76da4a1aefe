#include "daemon/authority/database.h"

#include <sqlite3.h>

#include <cstring>
#include <stdexcept>
#include <utility>

#include "support/text.h"

namespace rbc::authority {
namespace {

constexpr int kBusyTimeoutMs = 5000;

std::string describe(const std::string& path, sqlite3* connection, int status) {
  const int cause = sqlite3_system_errno(connection);
  const bool from_system = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
  return printable(path) + ": " + sqlite3_errmsg(connection) +
         (from_system && cause != 0 ? std::string(" (") + std::strerror(cause) + ")" : "");
}

}  // namespace

Rows::~Rows() {
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Rows::next() {
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.check(status);
  return status == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::optional<std::int64_t> Rows::optional_integer(int column) const {
  if (sqlite3_column_type(statement_, column) == SQLITE_NULL) return std::nullopt;
  return integer(column);
}

double Rows::real(int column) const { return sqlite3_column_double(statement_, column); }

std::string Rows::text(int column) const {
  const ByteView bytes = blob(column);
  return {bytes.begin(), bytes.end()};
}

ByteView Rows::blob(int column) const {
  const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::bind_integer(std::int64_t value) {
  database_.check(sqlite3_bind_int64(statement_, ++bound_, value));
}

void Rows::bind(double value) { database_.check(sqlite3_bind_double(statement_, ++bound_, value)); }

// NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT is one.
void Rows::bind(std::string_view value) {
  database_.check(sqlite3_bind_text64(statement_, ++bound_, value.empty() ? "" : value.data(),
                                      value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::bind(ByteView value) {
  database_.check(
      sqlite3_bind_blob64(statement_, ++bound_, value.data(), value.size(), SQLITE_TRANSIENT));
}
// NOLINTEND(performance-no-int-to-ptr)

Database::Database(std::string path, Access access) : path_(std::move(path)) {
  // SQLite gives names such as ":memory:" and "file:..." a meaning of their own.
  const std::string name = path_.starts_with('/') ? path_ : "./" + path_;
  const int mode = access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  const int status =
      sqlite3_open_v2(name.c_str(), &connection_, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  if (status != SQLITE_OK) {
    const std::string message = describe(path_, connection_, status);
    sqlite3_close(connection_);
    throw std::runtime_error(message);
  }
  sqlite3_busy_timeout(connection_, kBusyTimeoutMs);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

std::int64_t Database::number(const char* sql) {
  Rows rows = query(sql);
  return rows.next() ? rows.integer(0) : 0;
}

void Database::script(const std::string& sql) {
  check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

bool Database::in_transaction() const { return sqlite3_get_autocommit(connection_) == 0; }

void Database::copy_to(Database& target) {
  sqlite3_backup* copy = sqlite3_backup_init(target.connection_, "main", connection_, "main");
  if (copy == nullptr) target.check(SQLITE_ERROR);
  const int status = sqlite3_backup_step(copy, -1);
  target.check(sqlite3_backup_finish(copy));
  if (status != SQLITE_DONE) {
    throw std::runtime_error(printable(target.path_) + ": " + sqlite3_errstr(status));
  }
}

sqlite3_stmt* Database::prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    check(sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  }
  return statement;
}

void Database::check(int status) const {
  if (status != SQLITE_OK) throw std::runtime_error(describe(path_, connection_, status));
}

}  // namespace rbc::authority
