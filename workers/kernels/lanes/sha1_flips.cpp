#include "workers/kernels/lanes/sha1_flips.h"

#include <memory>

namespace rbc::kernels {

const Sha1Flips& sha1_flips() {
  static const auto flips = [] {
    auto made = std::make_unique<Sha1Flips>();
    for (int bit = 0; bit < kSeedBits; ++bit) {
      std::uint32_t* w = made->of_bit[bit];
      w[bit / 32] = __builtin_bswap32(1U << bit % 32);
      for (int t = 0; t < Sha1::kRounds; ++t) {
        if (t >= 16) w[t] = rotl<1>(w[t - 16] ^ w[t - 14] ^ w[t - 8] ^ w[t - 3]);
        made->side_by_side[bit / Sha1Flips::kGroup][t][bit % Sha1Flips::kGroup] = w[t];
      }
    }
    return made;
  }();
  return *flips;
}

}  // namespace rbc::kernels
