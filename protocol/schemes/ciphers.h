#pragma once

#include "protocol/space/part.h"

// The 16-byte plaintext, encrypted with the seed as the key.
namespace rbc::schemes {

Bytes aes256(const Seed& seed, const Target& target);
/// The iv is a 4-byte little-endian counter, then the 12-byte nonce.
Bytes chacha20(const Seed& seed, const Target& target);
/// Speck128/256 with little-endian words.
Bytes speck(const Seed& seed, const Target& target);

}  // namespace rbc::schemes
