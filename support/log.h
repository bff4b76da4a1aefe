#pragma once

#include <initializer_list>
#include <string_view>

#include "support/json_writer.h"

// Events for operators, on standard error: a fixed message, and what varies in named fields.
//   log::info("worker joined", {{"worker", name}, {"schemes", count}});
namespace rbc::log {

enum class Level { kDebug, kInfo, kWarning, kError };
enum class Format { kText, kJson };

struct Settings {
  Level level = Level::kInfo;
  Format format = Format::kText;
};

struct Field {
  std::string_view name;
  Json value;
};
using Fields = std::initializer_list<Field>;

/// These are safe from any thread.
void configure(const Settings& settings);
bool enabled(Level level);
void write(Level level, std::string_view message, Fields fields);

inline void debug(std::string_view message, Fields fields = {}) {
  write(Level::kDebug, message, fields);
}
inline void info(std::string_view message, Fields fields = {}) {
  write(Level::kInfo, message, fields);
}
inline void warning(std::string_view message, Fields fields = {}) {
  write(Level::kWarning, message, fields);
}
inline void error(std::string_view message, Fields fields = {}) {
  write(Level::kError, message, fields);
}

}  // namespace rbc::log
