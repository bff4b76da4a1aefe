#pragma once

#include <string>
#include <string_view>

#include "protocol/space/seed.h"

namespace rbc {

/// Lower case, without separators.
std::string to_hex(ByteView bytes);

/// Reads hex as people write it: either case, with or without 0x, and with spaces, colons, commas
/// or dashes between whole bytes. Throws std::invalid_argument, which never quotes the text.
Bytes parse_hex(std::string_view text);

/// Throws std::invalid_argument unless there are exactly 32 bytes.
Seed seed_from(ByteView bytes);

}  // namespace rbc
