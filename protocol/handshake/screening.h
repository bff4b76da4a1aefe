#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "protocol/handshake/readout.h"

namespace rbc::handshake {

inline constexpr std::size_t kMinReadouts = 3;

/// Whether the bytes that both have agree far better than two unrelated memories would.
bool resemble(ByteView a, ByteView b);

/// Removes duplicate and outlying readouts, and returns a warning for each. Throws
/// std::invalid_argument if they are unequal or of different memories, or too few remain.
std::vector<std::string> screen(std::vector<Readout>& readouts);

}  // namespace rbc::handshake
