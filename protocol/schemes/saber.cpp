#include <array>
#include <cassert>

#include "protocol/schemes/bit_stream.h"
#include "protocol/schemes/lattices.h"

namespace rbc::schemes {
namespace {

constexpr int kDegree = 256;
constexpr int kMatrixBits = 13;
constexpr int kKeyBits = 10;

/// Coefficients wrap modulo 2^16, which the modulus 2^13 divides.
using Polynomial = std::array<std::uint16_t, kDegree>;

struct Parameters {
  int rank;  // l
  int mu;
};

constexpr std::array<Parameters, 3> kParameters = {{{2, 10}, {3, 8}, {4, 6}}};

/// Reads the next entry of the matrix and returns `sum` plus its product with `s`.
Polynomial add_product(Polynomial sum, ShakeReader& matrix, const Polynomial& s) {
  // X^256 = -1, so the entry times X^i is a window on its negative followed by itself.
  std::array<std::uint16_t, 2 * kDegree> wrapped;
  for (int i = 0; i < kDegree; ++i) {
    wrapped[kDegree + i] = matrix.take(kMatrixBits);
    wrapped[i] = -wrapped[kDegree + i];
  }
  for (int k = 0; k < kDegree; k += 32) {
    std::array<std::uint16_t, 32> block{};  // Small enough to stay in vector registers.
    for (int i = 0; i < kDegree; ++i) {
      for (int j = 0; j < 32; ++j) block[j] += std::uint32_t{s[i]} * wrapped[kDegree - i + k + j];
    }
    for (int j = 0; j < 32; ++j) sum[k + j] += block[j];
  }
  return sum;
}

}  // namespace

Bytes saber_public_key(Saber set, const Seed& noise_seed, ByteView matrix_seed) {
  assert(matrix_seed.size() == kSeedBytes);
  const auto [rank, mu] = kParameters[static_cast<int>(set)];
  ShakeReader noise(Digest::kShake128, noise_seed.bytes, {}, rank * kDegree * mu / 8);
  ShakeReader matrix(Digest::kShake128, matrix_seed, {}, rank * rank * kDegree * kMatrixBits / 8);

  // The key is the transpose of the matrix times s, so row i of the matrix meets s[i].
  std::vector<Polynomial> b(rank);
  for (int row = 0; row < rank; ++row) {
    Polynomial s;
    for (std::uint16_t& coefficient : s) coefficient = noise.take_binomial(mu / 2);
    for (Polynomial& sum : b) sum = add_product(sum, matrix, s);
  }
  constexpr int kDropped = kMatrixBits - kKeyBits;
  Bytes key;
  for (Polynomial& sum : b) {
    for (std::uint16_t& coefficient : sum) {
      coefficient = (coefficient + (1 << (kDropped - 1))) >> kDropped;
    }
    append_packed(key, sum, kKeyBits);
  }
  key.insert(key.end(), matrix_seed.begin(), matrix_seed.end());
  return key;
}

}  // namespace rbc::schemes
