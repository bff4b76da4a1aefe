#include <array>

#include "protocol/schemes/bit_stream.h"
#include "protocol/schemes/lattices.h"
#include "protocol/schemes/ntt.h"

namespace rbc::schemes {
namespace {

using Ring = NttRing<8380417, 1753, 8>;
using Polynomial = Ring::Polynomial;

struct Parameters {
  std::uint8_t rows;     // k
  std::uint8_t columns;  // l
  int eta;
};

/// Dilithium 2, 3 and 5 have the parameters of ML-DSA-44, -65 and -87.
constexpr std::array<Parameters, 3> kParameters = {{{4, 4, 2}, {6, 5, 4}, {8, 7, 2}}};
constexpr std::size_t kExpandedBytes = 96;  // rho, then rho'; the signing key's K is not needed.

/// RejNTTPoly, for one entry of the matrix.
Polynomial matrix_entry(ByteView rho, int row, int column) {
  ShakeReader stream(Digest::kShake128, rho, {column, row}, 5 * 168);
  Polynomial entry;
  for (int filled = 0; filled < Ring::kDegree;) {
    const std::uint32_t value = stream.take(24) & 0x7fffff;
    if (value < Ring::kModulus) entry[filled++] = value;
  }
  return entry;
}

/// RejBoundedPoly: coefficients drawn evenly from -eta to eta.
Polynomial secret(ByteView rho_prime, int number, int eta) {
  ShakeReader stream(Digest::kShake256, rho_prime, {number, 0}, 2 * 136);
  Polynomial s;
  for (int filled = 0; filled < Ring::kDegree;) {
    const int value = static_cast<int>(stream.take(4));
    if (eta == 2 && value < 15) s[filled++] = Ring::from_signed(2 - value % 5);
    if (eta == 4 && value < 9) s[filled++] = Ring::from_signed(4 - value);
  }
  return s;
}

/// Rho, then the high bits of A s1 + s2.
Bytes public_key(const Parameters& set, ByteView expanded) {
  const ByteView rho = expanded.first(32);
  const ByteView rho_prime = expanded.subspan(32);
  std::vector<Polynomial> s1(set.columns);
  for (int column = 0; column < set.columns; ++column) {
    s1[column] = Ring::transform(secret(rho_prime, column, set.eta));
  }
  Bytes key(rho.begin(), rho.end());
  for (int row = 0; row < set.rows; ++row) {
    Polynomial t{};
    for (int column = 0; column < set.columns; ++column) {
      const Polynomial a = matrix_entry(rho, row, column);
      for (int i = 0; i < Ring::kDegree; ++i) {
        t[i] = Ring::add(t[i], Ring::multiply(a[i], s1[column][i]));
      }
    }
    t = Ring::invert(t);
    const Polynomial s2 = secret(rho_prime, set.columns + row, set.eta);
    // Power2Round, with 13 bits dropped.
    for (int i = 0; i < Ring::kDegree; ++i) t[i] = (Ring::add(t[i], s2[i]) + (1 << 12) - 1) >> 13;
    append_packed(key, t, 10);
  }
  return key;
}

}  // namespace

Bytes ml_dsa_public_key(MlDsa set, const Seed& xi) {
  const Parameters& parameters = kParameters[static_cast<int>(set)];
  const std::array shape = {parameters.rows, parameters.columns};
  return public_key(parameters, digest(Digest::kShake256, {xi.bytes, shape}, kExpandedBytes));
}

Bytes dilithium_public_key(Dilithium set, const Seed& zeta) {
  return public_key(kParameters[static_cast<int>(set)],
                    digest(Digest::kShake256, {zeta.bytes}, kExpandedBytes));
}

}  // namespace rbc::schemes
