#pragma once

#include <array>
#include <cstdint>

#include "protocol/space/seed.h"

namespace rbc::kernels::p256 {

/// A number modulo p = 2^256 - 2^224 + 2^192 + 2^96 - 1. It is kept below p in Montgomery form, so
/// equal numbers have equal limbs. Nothing here takes constant time.
class Element {
 public:
  /// Least significant first.
  using Limbs = std::array<std::uint64_t, 4>;

  constexpr Element() = default;
  explicit constexpr Element(const Limbs& value) : limbs_((raw(value) * raw(kRSquared)).limbs_) {}

  /// From 32 big-endian bytes.
  static Element from_bytes(ByteView bytes) {
    Limbs value{};
    for (int i = 0; i < 32; ++i) value[3 - i / 8] = value[3 - i / 8] << 8 | bytes[i];
    return Element(value);
  }

  /// The Montgomery form, which serves as a hash.
  [[nodiscard]] const Limbs& limbs() const { return limbs_; }
  [[nodiscard]] bool is_zero() const {
    return (limbs_[0] | limbs_[1] | limbs_[2] | limbs_[3]) == 0;
  }
  [[nodiscard]] bool is_odd() const { return ((*this * raw({1})).limbs_[0] & 1) != 0; }

  /// Requires a non-zero element.
  [[nodiscard]] Element inverse() const { return power({kP[0] - 2, kP[1], kP[2], kP[3]}); }
  /// Requires a square. The exponent is (p + 1) / 4.
  [[nodiscard]] Element square_root() const {
    return power({0, 0x40000000, 0x4000000000000000, 0x3fffffffc0000000});
  }

  friend constexpr Element operator-(const Element& a, const Element& b) {
    return difference(a.limbs_, 0, b.limbs_);
  }
  friend constexpr Element operator-(const Element& a) { return Element() - a; }
  friend constexpr Element operator+(const Element& a, const Element& b) { return a - -b; }

  friend constexpr Element operator*(const Element& a, const Element& b) {
    Limbs t{};
    std::uint64_t top = 0;
#pragma GCC unroll 4
    for (const std::uint64_t factor : b.limbs_) {
      Wide sum = 0;
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        sum = Wide{a.limbs_[i]} * factor + t[i] + high(sum);
        t[i] = low(sum);
      }
      const Wide upper = Wide{top} + high(sum);
      // p = -1 modulo 2^64, so adding t[0] p clears the lowest limb, which is then dropped.
      const std::uint64_t m = t[0];
      const Wide s0 = (Wide{m} << 32) + t[1];
      const Wide s1 = Wide{t[2]} + high(s0);
      const Wide s2 = Wide{m} * kP[3] + t[3] + high(s1);
      const Wide s3 = upper + high(s2);
      t = {low(s0), low(s1), low(s2), low(s3)};
      top = high(s3);
    }
    return difference(t, top, kP);
  }

 private:
  __extension__ using Wide = unsigned __int128;

  static constexpr Limbs kP = {0xffffffffffffffff, 0xffffffff, 0, 0xffffffff00000001};
  /// 2^512 modulo p.
  static constexpr Limbs kRSquared = {3, 0xfffffffbffffffff, 0xfffffffffffffffe, 0x4fffffffd};

  static constexpr std::uint64_t low(Wide wide) { return static_cast<std::uint64_t>(wide); }
  static constexpr std::uint64_t high(Wide wide) { return low(wide >> 64); }

  static constexpr Element raw(const Limbs& limbs) {
    Element element;
    element.limbs_ = limbs;
    return element;
  }

  /// a + 2^256 top - b, plus p if that is negative.
  static constexpr Element difference(Limbs a, std::uint64_t top, const Limbs& b) {
    std::uint64_t borrow = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const std::uint64_t limb = a[i] - b[i];
      const bool next = (a[i] < b[i]) | (limb < borrow);
      a[i] = limb - borrow;
      borrow = next;
    }
    const std::uint64_t negative = top - borrow;  // All ones or none.
    std::uint64_t carry = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      // Only the first limb of p is all ones, so adding the carry to a limb cannot wrap.
      const std::uint64_t addend = (kP[i] & negative) + carry;
      a[i] += addend;
      carry = a[i] < addend;
    }
    return raw(a);
  }

  [[nodiscard]] Element power(const Limbs& exponent) const {
    Element result(Limbs{1});
    for (int bit = 255; bit >= 0; --bit) {
      result = result * result;
      if ((exponent[bit / 64] >> bit % 64 & 1) != 0) result = result * *this;
    }
    return result;
  }

  Limbs limbs_{};
};

}  // namespace rbc::kernels::p256
