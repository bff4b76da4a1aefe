#include "support/text_decoder.h"

#include <utility>

namespace rbc {

std::string TextDecoder::feed(std::string_view bytes) {
  const bool last = bytes.empty();
  pending_ += bytes;
  if (encoding_ == Encoding::kUndecided) {
    if (pending_.size() < 3 && !last) return {};
    decide_encoding();
  }
  std::string text;
  if (encoding_ == Encoding::kUtf8) {
    for (const char byte : pending_) append(text, static_cast<unsigned char>(byte));
    pending_.clear();
  } else {
    decode_utf16(text, last);
  }
  return text;
}

void TextDecoder::decide_encoding() {
  const auto strip = [this](std::string_view mark) {
    const bool present = pending_.starts_with(mark);
    if (present) pending_.erase(0, mark.size());
    return present;
  };
  // Without a BOM, UTF-16 shows by the zero half of its first character.
  const bool half_zero = pending_.size() >= 2 && (pending_[0] == 0) != (pending_[1] == 0);
  if (strip("\xff\xfe") || (half_zero && pending_[1] == 0)) {
    encoding_ = Encoding::kUtf16Little;
  } else if (strip("\xfe\xff") || half_zero) {
    encoding_ = Encoding::kUtf16Big;
  } else {
    strip("\xef\xbb\xbf");
    encoding_ = Encoding::kUtf8;
  }
}

void TextDecoder::decode_utf16(std::string& text, bool last) {
  constexpr char32_t kReplacement = 0xfffd;
  const std::size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(pending_[at + high]) << 8 |
           static_cast<unsigned char>(pending_[at + 1 - high]);
  };
  std::size_t at = 0;
  for (; at + 2 <= pending_.size(); at += 2) {
    char32_t code = unit(at);
    const bool leads_pair = (code & 0xfc00) == 0xd800;
    const bool more = at + 4 <= pending_.size();
    if (leads_pair && !more && !last) break;
    if (leads_pair && more && (unit(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
    } else if ((code & 0xf800) == 0xd800) {
      code = kReplacement;
    }
    const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    append(text, trailing == 0 ? code : (0xff80 >> trailing & 0xff) | code >> 6 * trailing);
    for (int i = trailing - 1; i >= 0; --i) append(text, 0x80 | (code >> 6 * i & 0x3f));
  }
  pending_.erase(0, at);
}

void TextDecoder::append(std::string& text, char32_t byte) {
  const bool second_half = std::exchange(after_return_, byte == '\r') && byte == '\n';
  if (!second_half) text += byte == '\r' ? '\n' : static_cast<char>(byte);
}

std::string decode_text(std::string_view bytes) {
  TextDecoder decoder;
  const std::string text = decoder.feed(bytes);
  return text + decoder.feed({});
}

}  // namespace rbc
