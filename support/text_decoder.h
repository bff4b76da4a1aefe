#pragma once

#include <string>
#include <string_view>

namespace rbc {

/// Converts UTF-8 or UTF-16, with or without a BOM and with any line ends, to UTF-8 with "\n".
class TextDecoder {
 public:
  /// Returns the text that `bytes` completes. Empty `bytes` ends the input.
  std::string feed(std::string_view bytes);

 private:
  enum class Encoding { kUndecided, kUtf8, kUtf16Little, kUtf16Big };

  void decide_encoding();
  void decode_utf16(std::string& text, bool last);
  void append(std::string& text, char32_t byte);

  Encoding encoding_ = Encoding::kUndecided;
  std::string pending_;
  bool after_return_ = false;
};

/// A whole text through a TextDecoder.
std::string decode_text(std::string_view bytes);

}  // namespace rbc
