#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace rbc::wire {

/// A Curve25519 key, public or secret. Files hold it as hex.
using Key = std::array<std::uint8_t, 32>;

Key generate_secret_key();
Key public_key_of(const Key& secret);

/// These throw std::invalid_argument, which never quotes the key.
Key parse_key(std::string_view hex);
Key read_key_file(const std::string& path);
void create_key_file(const std::string& path, const Key& secret);

/// From the operating system's generator.
std::uint64_t random_number();

}  // namespace rbc::wire
