#pragma once

#include <cstddef>
#include <initializer_list>

#include "protocol/space/seed.h"

namespace rbc::schemes {

/// KangarooTwelve (KT128 of RFC 9861) of the pieces in turn, with no customisation string.
/// Requires a message under 8,192 bytes, which is one chunk and needs no tree.
Bytes k12(std::initializer_list<ByteView> pieces, std::size_t length);

}  // namespace rbc::schemes
