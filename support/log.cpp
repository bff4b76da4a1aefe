#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <atomic>
#include <memory>

#include "support/text.h"

namespace rbc::log {
namespace {

std::atomic<Level> threshold{Level::kInfo};
std::atomic<Format> current_format{Format::kText};

spdlog::logger make_logger(const char* pattern) {
  spdlog::logger logger("rbc", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(pattern, spdlog::pattern_time_type::utc);
  logger.set_level(spdlog::level::debug);
  return logger;
}

}  // namespace

void configure(const Settings& settings) {
  threshold = settings.level;
  current_format = settings.format;
}

bool enabled(Level level) { return level >= threshold; }

void write(Level level, std::string_view message, Fields fields) {
  if (!enabled(level)) return;
  static spdlog::logger text_logger = make_logger("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v");
  static spdlog::logger json_logger =
      make_logger(R"({"time": "%Y-%m-%dT%H:%M:%S.%eZ", "level": "%l", "message": %v})");
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  const bool json = current_format == Format::kJson;
  std::string line = json ? Json(message).text() : printable(message);
  for (const auto& [name, value] : fields) {
    line += (json ? ", " + Json(name).text() + ": " : " " + std::string(name) + "=") + value.text();
  }
  (json ? json_logger : text_logger)
      .log(kLevels[static_cast<int>(level)], spdlog::string_view_t(line));
}

}  // namespace rbc::log
