#include <array>

#include "protocol/schemes/ciphers.h"
#include "protocol/schemes/digests.h"
#include "protocol/schemes/scheme.h"

namespace rbc {
namespace {

using schemes::Digest;

constexpr Sizes exactly(std::size_t bytes) { return {bytes, bytes}; }

constexpr Sizes kBlock = exactly(16);
constexpr Sizes kSalt{0, kMaxSaltBytes};
constexpr Sizes kExtendable{16, 1024};

template <Digest Algorithm>
constexpr Scheme hash(std::string_view name, Sizes response) {
  return {.name = name,
          .response = response,
          .salt = kSalt,
          .evaluate = [](const Seed& seed, const Target& target) {
            return schemes::digest(Algorithm, {seed.bytes, target.salt}, target.response.size());
          }};
}

constexpr Scheme cipher(std::string_view name, decltype(Scheme::evaluate) evaluate, Sizes iv = {}) {
  return {.name = name, .response = kBlock, .plaintext = kBlock, .iv = iv, .evaluate = evaluate};
}

constexpr std::array kSchemes = {
    cipher("aes256", schemes::aes256),
    cipher("chacha20", schemes::chacha20, exactly(16)),
    cipher("speck", schemes::speck),
    hash<Digest::kMd5>("md5", exactly(16)),
    hash<Digest::kSha1>("sha1", exactly(20)),
    hash<Digest::kSha224>("sha224", exactly(28)),
    hash<Digest::kSha256>("sha256", exactly(32)),
    hash<Digest::kSha384>("sha384", exactly(48)),
    hash<Digest::kSha512>("sha512", exactly(64)),
    hash<Digest::kSha3_224>("sha3-224", exactly(28)),
    hash<Digest::kSha3_256>("sha3-256", exactly(32)),
    hash<Digest::kSha3_384>("sha3-384", exactly(48)),
    hash<Digest::kSha3_512>("sha3-512", exactly(64)),
    hash<Digest::kShake128>("shake128", kExtendable),
    hash<Digest::kShake256>("shake256", kExtendable),
};

}  // namespace

std::span<const Scheme> all_schemes() { return kSchemes; }

}  // namespace rbc
