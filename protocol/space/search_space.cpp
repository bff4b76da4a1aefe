#include "protocol/space/search_space.h"

#include <algorithm>
#include <bitset>
#include <cassert>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "protocol/space/combinadic.h"

namespace rbc {

SearchSpace::SearchSpace(const Seed& reference, int bits, ByteView order)
    : reference_(reference), bits_(bits) {
  if (bits < 1 || bits > kSeedBits) throw std::invalid_argument("bits must be from 1 to 256");
  if (order.empty()) {
    std::iota(order_.begin(), order_.end(), 0);
    return;
  }
  std::bitset<kSeedBits> named;
  for (const int bit : order) named[bit] = bit < bits;
  if (std::ssize(order) != bits || named.count() != order.size()) {
    throw std::invalid_argument("an order must name each of the searched bits once");
  }
  std::copy(order.begin(), order.end(), order_.begin());
}

SearchSpace::~SearchSpace() { explicit_bzero(reference_.bytes.data(), kSeedBytes); }

bool SearchSpace::has_natural_order() const {
  return std::is_sorted(order_.begin(), order_.begin() + bits_);
}

Range SearchSpace::shell(int distance) const { return {distance, 0, binomial(bits_, distance)}; }

bool SearchSpace::contains(const Range& range) const {
  return range.shell >= 0 && range.shell <= bits_ && range.begin <= range.end &&
         range.end <= shell(range.shell).end;
}

Seed SearchSpace::seed_at(const Hit& place) const {
  assert(contains(place));
  std::array<std::uint8_t, kSeedBits> storage;
  const auto positions = std::span(storage).first(place.shell);
  unrank(place.index, positions);
  Seed seed = reference_;
  for (const int position : positions) seed.flip(order_[position]);
  return seed;
}

Hit SearchSpace::locate(const Seed& seed) const {
  std::array<std::uint8_t, kSeedBits> positions{};
  int count = 0;
  for (int position = 0; position < bits_; ++position) {
    const int bit = order_[position];
    if (seed.bit(bit) != reference_.bit(bit)) positions[count++] = position;
  }
  assert(count == hamming_distance(seed, reference_));
  return {count, rank(std::span(positions).first(count))};
}

}  // namespace rbc
