#include "protocol/schemes/p256.h"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include <stdexcept>
#include <string>

#include "protocol/schemes/openssl.h"

namespace rbc::schemes {
namespace {

constexpr std::size_t kCompressedBytes = 33;
constexpr std::size_t kFullBytes = 65;

using Point = Owned<EC_POINT, EC_POINT_clear_free>;

const EC_GROUP* curve() {
  static const Owned<EC_GROUP, EC_GROUP_free> group(
      EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  require_openssl(group != nullptr, "loading P-256");
  return group.get();
}

Point new_point() {
  Point point(EC_POINT_new(curve()));
  require_openssl(point != nullptr, "making a point");
  return point;
}

point_conversion_form_t form_of(ByteView key) {
  if (key.size() == kCompressedBytes) return POINT_CONVERSION_COMPRESSED;
  const bool hybrid = !key.empty() && (key[0] & ~1) == POINT_CONVERSION_HYBRID;
  return hybrid ? POINT_CONVERSION_HYBRID : POINT_CONVERSION_UNCOMPRESSED;
}

bool has_sec1_form(ByteView key) {
  if (key.size() != kCompressedBytes && key.size() != kFullBytes) return false;
  const point_conversion_form_t form = form_of(key);
  // The other two forms keep the parity of y in the lowest bit of the first byte.
  return (form == POINT_CONVERSION_UNCOMPRESSED ? key[0] : key[0] & ~1) == form;
}

}  // namespace

Bytes p256(const Seed& seed, const Target& target) {
  const Owned<BIGNUM, BN_clear_free> scalar(BN_bin2bn(seed.bytes.data(), kSeedBytes, nullptr));
  const Point point = new_point();
  require_openssl(
      scalar && EC_POINT_mul(curve(), point.get(), scalar.get(), nullptr, nullptr, nullptr) == 1,
      "multiplying a point");
  if (EC_POINT_is_at_infinity(curve(), point.get()) == 1) return {};
  Bytes key(kFullBytes);
  key.resize(EC_POINT_point2oct(curve(), point.get(), form_of(target.response), key.data(),
                                key.size(), nullptr));
  require_openssl(!key.empty(), "encoding a point");
  return key;
}

void check_p256_point(ByteView response) {
  if (!has_sec1_form(response)) {
    throw std::invalid_argument(
        "response: p256 needs a SEC 1 public key: 33 bytes starting with 02 or 03, or 65 bytes "
        "starting with 04, 06 or 07");
  }
  if (EC_POINT_oct2point(curve(), new_point().get(), response.data(), response.size(), nullptr) !=
      1) {
    ERR_clear_error();
    throw std::invalid_argument(
        "response: not a point on the p256 curve; check that the key is a P-256 key, big-endian "
        "and undamaged");
  }
}

}  // namespace rbc::schemes
