#pragma once

#include <cstdint>
#include <string>

#include "protocol/schemes/scheme.h"

namespace rbc {

/// The oracle of RangeChecks that asks the plain evaluation.
inline Target plain_oracle(const std::string& scheme, const Seed& seed, std::size_t salt_bytes,
                           std::uint64_t variation) {
  Target target = plant(scheme, seed, variation);
  if (salt_bytes == 0) return target;
  for (std::size_t i = 0; i < salt_bytes; ++i) {
    variation = variation * 6364136223846793005 + 1;
    target.salt.push_back(static_cast<std::uint8_t>(variation >> 56));
  }
  target.response = scheme_named(scheme).evaluate(seed, target);
  return target;
}

}  // namespace rbc
