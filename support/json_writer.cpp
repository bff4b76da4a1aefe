#include "support/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "support/text.h"

namespace rbc {

Json::Json(std::string_view text) : text_("\"") {
  const std::string valid = is_utf8(text) ? std::string(text) : printable(text);
  for (const char c : valid) {
    if (static_cast<unsigned char>(c) < 0x20 || c == 0x7f) {
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", static_cast<unsigned char>(c));
      text_ += escape.data();
    } else {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += c;
    }
  }
  text_ += '"';
}

Json::Json(double value) {
  if (!std::isfinite(value)) return;
  std::array<char, 32> digits{};
  text_.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

Json Json::object() {
  Json json;
  json.text_ = "{}";
  return json;
}

Json Json::array() {
  Json json;
  json.text_ = "[]";
  return json;
}

Json& Json::set(std::string_view name, const Json& value) {
  return append(Json(name).text_ + ": " + value.text_);
}

Json& Json::push(const Json& value) { return append(value.text_); }

Json& Json::append(const std::string& item) {
  text_.insert(text_.size() - 1, text_.size() == 2 ? item : ", " + item);
  return *this;
}

}  // namespace rbc
