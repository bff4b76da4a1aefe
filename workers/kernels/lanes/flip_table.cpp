#include "workers/kernels/lanes/flip_table.h"

#include <algorithm>
#include <cassert>
#include <iterator>

#include "protocol/space/combinadic.h"

namespace rbc::kernels {
namespace {

template <class Word>
std::shared_ptr<const FlipTable<Word>> build(ByteView order, bool big_endian) {
  using Table = FlipTable<Word>;
  constexpr int kWordBits = 8 * sizeof(Word);
  auto table = std::make_shared<Table>();
  table->natural_order = std::is_sorted(order.begin(), order.end());
  for (std::size_t position = 0; position < order.size(); ++position) {
    table->bit_of[position] = order[position] ^ (big_endian ? kWordBits - 8 : 0);
  }
  for (int shell = 1; shell < Table::kShells; ++shell) {
    int entry = Table::kStart[shell];
    for (int top = shell - 1; top < Table::kReach[shell]; ++top) {
      const int count = shell == 1 ? 1 : static_cast<int>(binomial(top, shell - 1));
      if (shell > 1) {
        for (Word* row : table->rows)
          std::copy_n(row + Table::kStart[shell - 1], count, row + entry);
      }
      const int bit = table->bit_of[top];
      Word* run = table->rows[bit / kWordBits] + entry;
      for (int i = 0; i < count; ++i) run[i] ^= Word{1} << (bit % kWordBits);
      entry += count;
    }
    assert(entry == Table::kStart[shell] + Table::kSize[shell] &&
           entry == Table::kStart[shell + 1]);
  }
  return table;
}

template <class Word, bool BigEndian>
std::shared_ptr<const FlipTable<Word>> natural_table() {
  static const auto table = build<Word>(SearchSpace().order(), BigEndian);
  return table;
}

}  // namespace

template <class Word>
std::shared_ptr<const FlipTable<Word>> flip_table(const SearchSpace& space, bool big_endian) {
  if (!space.has_natural_order()) return build<Word>(space.order(), big_endian);
  return big_endian ? natural_table<Word, true>() : natural_table<Word, false>();
}

template std::shared_ptr<const FlipTable<std::uint32_t>> flip_table(const SearchSpace&, bool);
template std::shared_ptr<const FlipTable<std::uint64_t>> flip_table(const SearchSpace&, bool);

const BinomialColumns& binomial_columns() {
  static const auto columns = [] {
    auto made = std::make_unique<BinomialColumns>();
    for (int k = 0; k <= kSeedBits; ++k) {
      for (int n = 0; n < std::ssize(made->choosing[k]); ++n) {
        made->choosing[k][n] = n <= kSeedBits ? binomial(n, k) : kSaturated;
      }
    }
    return made;
  }();
  return *columns;
}

}  // namespace rbc::kernels
