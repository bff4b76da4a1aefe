#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "protocol/space/range.h"
#include "protocol/space/seed.h"

namespace rbc {

/// The seeds around a reference seed, and the one mapping from (shell, index) to them that every
/// back end shares.
class SearchSpace {
 public:
  SearchSpace() : SearchSpace(Seed{}) {}
  /// Searches the first `bits` bits. Position c stands for bit `order[c]`, or for bit c if the
  /// order is empty. Throws std::invalid_argument unless the order is a permutation of those bits.
  explicit SearchSpace(const Seed& reference, int bits = kSeedBits, ByteView order = {});
  SearchSpace(const SearchSpace&) = default;
  SearchSpace& operator=(const SearchSpace&) = default;
  /// Wipes the reference seed.
  ~SearchSpace();

  [[nodiscard]] const Seed& reference() const { return reference_; }
  [[nodiscard]] int bits() const { return bits_; }
  /// The bit that each of the `bits()` positions stands for.
  [[nodiscard]] ByteView order() const { return ByteView(order_).first(bits_); }
  [[nodiscard]] bool has_natural_order() const;

  /// Every index of a shell. It ends at kSaturated if the shell is larger than that.
  [[nodiscard]] Range shell(int distance) const;
  [[nodiscard]] bool contains(const Range& range) const;
  [[nodiscard]] bool contains(const Hit& hit) const { return hit.inside(shell(hit.shell)); }

  /// Requires contains(place).
  [[nodiscard]] Seed seed_at(const Hit& place) const;
  /// The inverse of seed_at. Requires a seed that differs only within the first `bits()` bits.
  [[nodiscard]] Hit locate(const Seed& seed) const;

 private:
  Seed reference_;
  int bits_;
  std::array<std::uint8_t, kSeedBits> order_{};
};

}  // namespace rbc
