#include "protocol/schemes/ciphers.h"

#include <openssl/evp.h>

#include <array>
#include <bit>
#include <cstring>

#include "protocol/schemes/openssl.h"

namespace rbc::schemes {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Keeps its OpenSSL context between seeds, since making one costs more than a block.
class Cipher {
 public:
  explicit Cipher(const EVP_CIPHER* cipher) : context_(EVP_CIPHER_CTX_new()) {
    require_openssl(
        context_ && EVP_EncryptInit_ex(context_.get(), cipher, nullptr, nullptr, nullptr) == 1,
        "loading a cipher");
  }

  Bytes encrypt(const Seed& key, const Target& target) {
    Bytes block(target.plaintext.size());
    int length = static_cast<int>(block.size());
    const std::uint8_t* iv = target.iv.empty() ? nullptr : target.iv.data();
    require_openssl(
        EVP_EncryptInit_ex(context_.get(), nullptr, nullptr, key.bytes.data(), iv) == 1 &&
            EVP_EncryptUpdate(context_.get(), block.data(), &length, target.plaintext.data(),
                              length) == 1,
        "encrypting");
    return block;
  }

 private:
  Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context_;
};

void speck_round(std::uint64_t& x, std::uint64_t& y, std::uint64_t key) {
  x = (std::rotr(x, 8) + y) ^ key;
  y = std::rotl(y, 3) ^ x;
}

}  // namespace

Bytes aes256(const Seed& seed, const Target& target) {
  thread_local Cipher cipher(EVP_aes_256_ecb());
  return cipher.encrypt(seed, target);
}

Bytes chacha20(const Seed& seed, const Target& target) {
  thread_local Cipher cipher(EVP_chacha20());
  return cipher.encrypt(seed, target);
}

Bytes speck(const Seed& seed, const Target& target) {
  constexpr int kRounds = 34;
  auto key = std::bit_cast<std::array<std::uint64_t, 4>>(seed.bytes);
  std::array<std::uint64_t, 2> block{};
  std::memcpy(block.data(), target.plaintext.data(), sizeof block);
  for (int round = 0; round < kRounds; ++round) {
    speck_round(block[1], block[0], key[0]);
    speck_round(key[1 + round % 3], key[0], round);
  }
  Bytes response(sizeof block);
  std::memcpy(response.data(), block.data(), sizeof block);
  return response;
}

}  // namespace rbc::schemes
