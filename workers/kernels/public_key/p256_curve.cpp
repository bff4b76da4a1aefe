#include "workers/kernels/public_key/p256_curve.h"

#include <algorithm>
#include <cassert>
#include <vector>

namespace rbc::kernels::p256 {
namespace {

// The curve is y^2 = x^3 - 3x + b (SEC 2, section 2.4.2).
constexpr Element kOne({1});
constexpr Element kThree({3});
constexpr Element kB({0x3bce3c3e27d2604b, 0x651d06b0cc53b0f6, 0xb3ebbd55769886bc,
                      0x5ac635d8aa3a93e7});
constexpr Point kGenerator = {
    Element({0xf4a13945d898c296, 0x77037d812deb33a0, 0xf8bce6e563a440f2, 0x6b17d1f2e12c4247}),
    Element({0xcbb6406837bf51f5, 0x2bce33576b315ece, 0x8ee7eb4a7c0f9e16, 0x4fe342e2fe1a7f9b})};

/// The slope of the line through two points, as a fraction. The run is zero if there is none.
struct Slope {
  Element rise;
  Element run;
};

Slope slope_through(const Point& a, const Point& b) {
  if (a.is_infinity()) return {};
  const Slope chord{b.y - a.y, b.x - a.x};
  if (!chord.run.is_zero() || !chord.rise.is_zero()) return chord;
  return {kThree * (a.x * a.x - kOne), a.y + a.y};
}

using BitPoints = std::array<std::array<Point, 2>, kSeedBits>;

BitPoints make_bit_points() {
  BitPoints points;
  Point power = kGenerator;
  for (int exponent = 0; exponent < kSeedBits; ++exponent) {
    // The seed is a big-endian scalar.
    auto& both_signs = points[kSeedBits - 8 - exponent / 8 * 8 + exponent % 8];
    both_signs = {power, Point{power.x, -power.y}};
    add_each({&power, 1}, std::array<const Point*, 1>{both_signs.data()});
  }
  return points;
}

}  // namespace

Point decode(ByteView public_key) {
  const Element x = Element::from_bytes(public_key.subspan(1, 32));
  if (public_key.size() > 33) return {x, Element::from_bytes(public_key.last(32))};
  const Element y = ((x * x - kThree) * x + kB).square_root();
  return {x, y.is_odd() == ((public_key[0] & 1) != 0) ? y : -y};
}

const Point& bit_point(int bit, bool negative) {
  static const BitPoints points = make_bit_points();
  return points[bit][negative ? 1 : 0];
}

void add_each(std::span<Point> sums, std::span<const Point* const> terms) {
  assert(sums.size() == terms.size());
  // Montgomery's trick: invert the product of all runs, then peel one run off it at a time.
  std::vector<Slope> slopes;
  slopes.reserve(sums.size());
  Element product = kOne;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Slope slope = slope_through(sums[i], *terms[i]);
    slopes.push_back({slope.rise * product, slope.run});
    if (!slope.run.is_zero()) product = product * slope.run;
  }
  Element inverse = product.inverse();
  for (std::size_t i = sums.size(); i-- > 0;) {
    Point& sum = sums[i];
    if (slopes[i].run.is_zero()) {
      sum = sum.is_infinity() ? *terms[i] : Point{};
      continue;
    }
    const Element slope = slopes[i].rise * inverse;
    inverse = inverse * slopes[i].run;
    const Element x = slope * slope - sum.x - terms[i]->x;
    sum = {x, slope * (sum.x - x) - sum.y};
  }
}

Point subtract_public_key(const Point& point, const Seed& seed) {
  std::vector<Point> points{point};
  for (int bit = 0; bit < kSeedBits; ++bit) {
    if (seed.bit(bit)) points.push_back(bit_point(bit, true));
  }
  // Folding the list in half needs one inversion for each fold instead of one for each bit.
  while (points.size() > 1) {
    std::vector<const Point*> terms(points.size() / 2);
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = &points[points.size() - 1 - i];
    add_each(std::span(points).first(terms.size()), terms);
    points.resize(points.size() - terms.size());
    std::erase_if(points, [](const Point& sum) { return sum.is_infinity(); });
  }
  return points.empty() ? Point{} : points[0];
}

}  // namespace rbc::kernels::p256
