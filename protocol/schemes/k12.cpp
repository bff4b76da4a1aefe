#include "protocol/schemes/k12.h"

#include <array>
#include <bit>
#include <cassert>
#include <cstdint>
#include <utility>

namespace rbc::schemes {
namespace {

constexpr std::size_t kRateBytes = 168;
constexpr std::size_t kChunkBytes = 8192;

using State = std::array<std::uint64_t, 25>;  // Lane (x, y) is at x + 5y.

// The steps of FIPS 202, section 3.2. They share no code or table with the kernels that they judge.

void theta(State& a) {
  std::array<std::uint64_t, 5> parity{};
  for (int i = 0; i < 25; ++i) parity[i % 5] ^= a[i];
  for (int i = 0; i < 25; ++i) a[i] ^= parity[(i + 4) % 5] ^ std::rotl(parity[(i + 1) % 5], 1);
}

/// Pi moves each lane to the place that rho visits next, so one walk does both.
void rho_and_pi(State& a) {
  std::uint64_t moving = a[1];
  for (int t = 0, x = 1, y = 0; t < 24; ++t) {
    x = std::exchange(y, (2 * x + 3 * y) % 5);
    moving = std::exchange(a[x + 5 * y], std::rotl(moving, (t + 1) * (t + 2) / 2));
  }
}

void chi(State& a) {
  const State b = a;
  for (int row = 0; row < 25; row += 5) {
    for (int x = 0; x < 5; ++x) a[row + x] ^= ~b[row + (x + 1) % 5] & b[row + (x + 2) % 5];
  }
}

constexpr auto kRoundConstants = [] {
  std::array<std::uint64_t, 24> constants{};
  unsigned lfsr = 1;
  for (std::uint64_t& constant : constants) {
    for (int j = 0; j < 7; ++j) {
      constant |= std::uint64_t{lfsr & 1} << ((1 << j) - 1);
      lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171;
    }
  }
  return constants;
}();

/// The last twelve rounds of Keccak-f[1600].
void permute(State& a) {
  for (int round = 12; round < 24; ++round) {
    theta(a);
    rho_and_pi(a);
    chi(a);
    a[0] ^= kRoundConstants[round];
  }
}

}  // namespace

Bytes k12(std::initializer_list<ByteView> pieces, std::size_t length) {
  Bytes message;
  for (const ByteView piece : pieces) message.insert(message.end(), piece.begin(), piece.end());
  assert(message.size() < kChunkBytes);
  message.push_back(0x00);  // The length of the customisation string.
  message.push_back(0x07);  // A tree of one node.
  message.resize((message.size() + kRateBytes - 1) / kRateBytes * kRateBytes);
  message.back() ^= 0x80;

  State state{};
  for (std::size_t i = 0; i < message.size(); ++i) {
    if (i > 0 && i % kRateBytes == 0) permute(state);
    state[i % kRateBytes / 8] ^= std::uint64_t{message[i]} << i % 8 * 8;
  }
  Bytes output(length);
  for (std::size_t i = 0; i < length; ++i) {
    if (i % kRateBytes == 0) permute(state);
    output[i] = static_cast<std::uint8_t>(state[i % kRateBytes / 8] >> i % 8 * 8);
  }
  return output;
}

}  // namespace rbc::schemes
