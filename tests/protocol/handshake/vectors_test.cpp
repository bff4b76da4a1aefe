#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "protocol/handshake/device.h"
#include "protocol/handshake/encoding.h"
#include "protocol/schemes/digests.h"
#include "protocol/space/hex.h"

namespace rbc::handshake {
namespace {

using Vector = std::map<std::string, std::string>;

/// A line is a name and, from a fixed column, a value; without a name it goes on with the last.
std::vector<Vector> documented_vectors() {
  constexpr std::size_t kValueColumn = 14;
  std::ifstream page(RBC_SOURCE_DIR "/docs/protocol.md");
  std::vector<Vector> vectors;
  for (std::string line; std::getline(page, line);) {
    if (line != "```vector") continue;
    Vector& vector = vectors.emplace_back();
    for (std::string name; std::getline(page, line) && line != "```";) {
      if (line[0] != ' ') name = line.substr(0, line.find(' '));
      vector[name] += line.substr(kValueColumn);
    }
  }
  return vectors;
}

Bytes counting(std::uint8_t first, std::size_t count = 32) {
  Bytes bytes(count);
  std::iota(bytes.begin(), bytes.end(), first);
  return bytes;
}

TEST(Handshake, GivesTheDocumentedVectors) {
  const SigningKey service(counting(0x00));
  const Provision provision{"lamp", service.public_key(), Secret(counting(0x70))};
  const Bytes readout = schemes::digest(schemes::Digest::kShake256, {bytes_of("readout")}, 512);
  std::vector<Vector> vectors = documented_vectors();
  ASSERT_EQ(vectors.size(), 5U);
  for (Vector& vector : vectors) {
    SCOPED_TRACE(vector["terms"]);
    Challenge challenge{.terms = {"lamp"}};
    Terms& terms = challenge.terms;
    std::istringstream(vector["terms"]) >> terms.scheme >> terms.key_type >> terms.fragments >>
        terms.noise;
    std::iota(challenge.id.begin(), challenge.id.end(), 0x20);
    for (int i = 0; i < kSeedBits; ++i) challenge.addresses[i] = (37 * i + 11) % 4096;
    const Bytes signed_challenge = sign_challenge(challenge, service);
    EXPECT_EQ(to_hex(ByteView(signed_challenge).last(kSignatureBytes)), vector["signature"]);

    const DeviceAnswer answer = answer_challenge(provision, signed_challenge, readout,
                                                 {counting(0x30), Secret(counting(0x50))});
    EXPECT_EQ(to_hex(answer.response),
              to_hex(counting(0x20, 48)) + (is_direct(terms.scheme)
                                                ? to_hex(answer.agreement.key.public_key)
                                                : vector["responses"]));
    EXPECT_EQ(to_hex(answer.agreement.key.private_key.view()), vector["private_key"]);
    EXPECT_TRUE(answer.confirms(parse_hex(vector["confirmation"])));
    EXPECT_FALSE(answer.confirms({}));
  }
}

}  // namespace
}  // namespace rbc::handshake
