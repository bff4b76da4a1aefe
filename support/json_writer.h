#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rbc {

/// A JSON value for output, on one line, with members in the order they were set.
class Json {
 public:
  /// null
  Json() = default;
  /// Invalid UTF-8 is made printable.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value) : text_(value ? "true" : "false") {}
  template <std::integral Integer>
  Json(Integer value) : text_(std::to_string(value)) {}
  /// null unless finite.
  Json(double value);
  template <typename T>
  Json(const std::vector<T>& values) : Json(array()) {
    for (const T& value : values) push(value);
  }

  static Json object();
  static Json array();

  /// Adds a member to an object.
  Json& set(std::string_view name, const Json& value);
  /// Adds a member only if there is a value.
  template <typename T>
  Json& set(std::string_view name, const std::optional<T>& value) {
    return value ? set(name, Json(*value)) : *this;
  }
  /// Adds an element to an array.
  Json& push(const Json& value);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Json& append(const std::string& item);

  std::string text_ = "null";
};

}  // namespace rbc
