#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace rbc {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

inline constexpr int kSeedBits = 256;
inline constexpr std::size_t kSeedBytes = kSeedBits / 8;

/// A secret: it must not reach a log, a metric or an error message.
/// Bit i is bit i mod 8, least significant first, of byte i div 8.
struct Seed {
  std::array<std::uint8_t, kSeedBytes> bytes{};

  [[nodiscard]] bool bit(int i) const { return (bytes[i / 8] >> (i % 8) & 1) != 0; }
  void flip(int i) { bytes[i / 8] ^= 1U << (i % 8); }
  bool operator==(const Seed&) const = default;
};

/// The number of bits in which two seeds differ.
inline int hamming_distance(const Seed& a, const Seed& b) {
  int count = 0;
  for (std::size_t i = 0; i < kSeedBytes; ++i) {
    count += std::popcount(static_cast<unsigned>(a.bytes[i] ^ b.bytes[i]));
  }
  return count;
}

}  // namespace rbc
