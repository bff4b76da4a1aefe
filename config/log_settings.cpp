#include "config/log_settings.h"

namespace rbc::config {

log::Settings read_log_settings(const Section& file) {
  log::Settings settings;
  const auto given = file.find("log");
  if (!given) return settings;
  const Section section = given->section({"level", "format"});
  if (const auto value = section.find("level")) {
    settings.level = static_cast<log::Level>(value->choice({"debug", "info", "warning", "error"}));
  }
  if (const auto value = section.find("format")) {
    settings.format = static_cast<log::Format>(value->choice({"text", "json"}));
  }
  return settings;
}

}  // namespace rbc::config
