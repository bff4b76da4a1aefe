#include "protocol/space/hex.h"

#include <algorithm>
#include <stdexcept>

namespace rbc {
namespace {

constexpr std::string_view kSeparators = " \t\r\n:,-";

int digit_at(std::string_view text, std::size_t at) {
  const char c = text[at];
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  if (c >= 'A' && c <= 'F') return c - 'A' + 10;
  throw std::invalid_argument("character " + std::to_string(at + 1) + " is not a hex digit");
}

}  // namespace

std::string to_hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const std::uint8_t byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 15];
  }
  return text;
}

Bytes parse_hex(std::string_view text) {
  Bytes bytes;
  bytes.reserve(text.size() / 2);
  std::size_t at = 0;
  while ((at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos) {
    const std::size_t end = std::min(text.find_first_of(kSeparators, at), text.size());
    if (text.substr(at, 2) == "0x" || text.substr(at, 2) == "0X") at += 2;
    for (; at < end; at += 2) {
      const int high = digit_at(text, at);
      if (at + 1 == end) {
        throw std::invalid_argument("an odd number of hex digits ends at character " +
                                    std::to_string(end) + "; each byte takes two");
      }
      bytes.push_back(high << 4 | digit_at(text, at + 1));
    }
  }
  return bytes;
}

Seed seed_from(ByteView bytes) {
  if (bytes.size() != kSeedBytes) {
    throw std::invalid_argument("must be 32 bytes (64 hex digits), not " +
                                std::to_string(bytes.size()));
  }
  Seed seed;
  std::copy(bytes.begin(), bytes.end(), seed.bytes.begin());
  return seed;
}

}  // namespace rbc
