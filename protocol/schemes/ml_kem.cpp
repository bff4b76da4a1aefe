#include <array>

#include "protocol/schemes/bit_stream.h"
#include "protocol/schemes/lattices.h"
#include "protocol/schemes/ntt.h"

namespace rbc::schemes {
namespace {

using Ring = NttRing<3329, 17, 7>;
using Polynomial = Ring::Polynomial;

struct Parameters {
  std::uint8_t rank;  // k
  int eta;            // eta1
};

constexpr std::array<Parameters, 3> kParameters = {{{2, 3}, {3, 2}, {4, 2}}};

/// SampleNTT, for one entry of the matrix.
Polynomial matrix_entry(ByteView rho, int row, int column) {
  ShakeReader stream(Digest::kShake128, rho, {column, row}, 3 * 168);
  Polynomial entry;
  for (int filled = 0; filled < Ring::kDegree;) {
    const std::uint32_t value = stream.take(12);
    if (value < Ring::kModulus) entry[filled++] = value;
  }
  return entry;
}

/// SamplePolyCBD, transformed.
Polynomial noise(ByteView sigma, int number, int eta) {
  ShakeReader stream(Digest::kShake256, sigma, {number}, 64 * eta);
  Polynomial p;
  for (std::uint32_t& coefficient : p) coefficient = Ring::from_signed(stream.take_binomial(eta));
  return Ring::transform(p);
}

/// MultiplyNTTs. The transform leaves 128 residues modulo X^2 - gamma, whose gammas come in pairs
/// of a last-layer zeta and its negative.
void add_product(Polynomial& sum, const Polynomial& a, const Polynomial& b) {
  for (int i = 0; i < Ring::kDegree; i += 2) {
    const std::uint32_t zeta = Ring::kZetas[64 + i / 4];
    const std::uint32_t gamma = i % 4 == 0 ? zeta : Ring::kModulus - zeta;
    sum[i] = Ring::add(sum[i], a[i] * b[i] + Ring::multiply(a[i + 1] * b[i + 1], gamma));
    sum[i + 1] = Ring::add(sum[i + 1], a[i] * b[i + 1] + a[i + 1] * b[i]);
  }
}

}  // namespace

Bytes ml_kem_public_key(MlKem set, const Seed& d) {
  const auto& [rank, eta] = kParameters[static_cast<int>(set)];
  const Bytes expanded = digest(Digest::kSha3_512, {d.bytes, ByteView(&rank, 1)});
  const ByteView rho = ByteView(expanded).first(32);
  const ByteView sigma = ByteView(expanded).last(32);
  std::vector<Polynomial> s(rank);
  for (int column = 0; column < rank; ++column) s[column] = noise(sigma, column, eta);
  Bytes key;
  for (int row = 0; row < rank; ++row) {
    Polynomial t = noise(sigma, rank + row, eta);
    for (int column = 0; column < rank; ++column) {
      add_product(t, matrix_entry(rho, row, column), s[column]);
    }
    append_packed(key, t, 12);
  }
  key.insert(key.end(), rho.begin(), rho.end());
  return key;
}

}  // namespace rbc::schemes
