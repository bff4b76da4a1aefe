#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/space/seed.h"

struct sqlite3;
struct sqlite3_stmt;

// A thin layer over SQLite. Every failure throws std::runtime_error, naming the file.
namespace rbc::authority {

class Database;

/// The rows of one statement. Columns count from 0, and views last until the next row.
class Rows {
 public:
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  bool next();
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::optional<std::int64_t> optional_integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string text(int column) const;
  [[nodiscard]] ByteView blob(int column) const;

 private:
  friend class Database;
  template <typename... Values>
  Rows(Database& database, sqlite3_stmt* statement, const Values&... values)
      : database_(database), statement_(statement) {
    (bind(values), ...);
  }

  void bind(std::integral auto value) { bind_integer(static_cast<std::int64_t>(value)); }
  void bind_integer(std::int64_t value);
  void bind(double value);
  void bind(std::string_view value);
  void bind(ByteView value);

  Database& database_;
  sqlite3_stmt* statement_;
  int bound_ = 0;
};

/// One connection, for one thread at a time.
class Database {
 public:
  enum class Access { kRead, kWrite };

  /// The file must exist.
  Database(std::string path, Access access);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// `sql` is a literal with a ? for each value. It is compiled once.
  template <typename... Values>
  [[nodiscard]] Rows query(const char* sql, const Values&... values) {
    return Rows(*this, prepare(sql), values...);
  }
  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  /// The first column of the first row.
  std::int64_t number(const char* sql);
  /// Any number of statements.
  void script(const std::string& sql);

  [[nodiscard]] bool in_transaction() const;
  /// Replaces all of `target` with a snapshot of this database, in one transaction.
  void copy_to(Database& target);
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  friend class Rows;
  sqlite3_stmt* prepare(const char* sql);
  void check(int status) const;

  std::string path_;
  sqlite3* connection_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace rbc::authority
