#include "protocol/wire/keys.h"

#include <unistd.h>
#include <zmq.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "protocol/space/hex.h"
#include "support/files.h"
#include "support/text.h"

namespace rbc::wire {
namespace {

template <typename T>
T random_value() {
  T value{};
  if (getentropy(&value, sizeof value) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return value;
}

}  // namespace

Key generate_secret_key() { return random_value<Key>(); }

std::uint64_t random_number() { return random_value<std::uint64_t>(); }

Key public_key_of(const Key& secret) {
  std::array<char, 41> secret_text{};
  std::array<char, 41> public_text{};
  zmq_z85_encode(secret_text.data(), secret.data(), secret.size());
  if (zmq_curve_public(public_text.data(), secret_text.data()) != 0) {
    throw std::runtime_error("this ZeroMQ was built without CURVE");
  }
  Key key{};
  zmq_z85_decode(key.data(), public_text.data());
  return key;
}

Key parse_key(std::string_view hex) { return seed_from(parse_hex(hex)).bytes; }

Key read_key_file(const std::string& path) {
  const std::string text = read_text_file(path, 4096);
  try {
    return parse_key(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(printable(path) + " is not a key file: " + error.what());
  }
}

void create_key_file(const std::string& path, const Key& secret) {
  create_private_file(path, to_hex(secret) + "\n");
}

}  // namespace rbc::wire
