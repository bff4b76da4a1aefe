#include "protocol/space/combinadic.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "protocol/space/seed.h"

namespace rbc {
namespace {

/// Pascal's triangle by columns, so that unranking searches contiguous memory.
class Binomials {
 public:
  using Column = std::array<Index, kSeedBits + 1>;

  Binomials() {
    columns_[0].fill(1);
    for (int k = 1; k <= kSeedBits; ++k) {
      for (int n = k; n <= kSeedBits; ++n) {
        columns_[k][n] = saturating_add(columns_[k][n - 1], columns_[k - 1][n - 1]);
      }
    }
  }

  [[nodiscard]] const Column& choosing(int k) const { return columns_[k]; }

 private:
  std::array<Column, kSeedBits + 1> columns_{};
};

const Binomials& binomials() {
  static const Binomials table;
  return table;
}

}  // namespace

Index binomial(int n, int k) {
  assert(n >= 0 && n <= kSeedBits);
  return k < 0 || k > n ? 0 : binomials().choosing(k)[n];
}

Index ball_size(int bits, int max_distance) {
  Index total = 0;
  for (int shell = 0; shell <= max_distance; ++shell) {
    total = saturating_add(total, binomial(bits, shell));
  }
  return total;
}

Index rank(std::span<const std::uint8_t> positions) {
  Index index = 0;
  int k = 0;
  for (const int position : positions) index = saturating_add(index, binomial(position, ++k));
  return index;
}

void unrank(Index index, std::span<std::uint8_t> positions) {
  assert(index < binomial(kSeedBits, static_cast<int>(positions.size())));
  int limit = kSeedBits;
  for (int k = static_cast<int>(positions.size()); k >= 1; --k) {
    const Index* column = binomials().choosing(k).data();
    limit = static_cast<int>(std::upper_bound(column, column + limit, index) - column) - 1;
    positions[k - 1] = static_cast<std::uint8_t>(limit);
    index -= column[limit];
  }
}

}  // namespace rbc
