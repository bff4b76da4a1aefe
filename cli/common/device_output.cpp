#include "cli/common/device_output.h"

#include <array>
#include <cstdio>
#include <ctime>

namespace rbc::cli {

std::string time_text(handshake::UnixMillis time) {
  const std::time_t seconds = time / 1000;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%FT%T.", &fields);
  return text.data() + std::to_string(1000 + time % 1000).substr(1) + "Z";
}

Json time_json(std::optional<handshake::UnixMillis> time) {
  return time ? Json(time_text(*time)) : Json();
}

std::string fixed(double number, int decimals) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, number);
  return text.data();
}

}  // namespace rbc::cli
