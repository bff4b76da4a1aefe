#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "protocol/schemes/scheme.h"
#include "workers/kernels/bitsliced/aes.h"
#include "workers/kernels/bitsliced/keccak.h"
#include "workers/kernels/bitsliced/kernels.h"
#include "workers/kernels/bitsliced/sha1.h"

// The range checks of every kernel run in kernels_test. These reach what their short ranges do not.
namespace rbc::kernels::bitsliced {
namespace {

/// Other hardware: 32 processing elements, with nothing but what Plane asks for.
class Narrow {
 public:
  static constexpr int kWidth = 1;

  Narrow() = default;
  static Narrow load(const std::uint32_t* words) { return Narrow(*words); }
  void store(std::uint32_t* words) const { *words = bits_; }
  Narrow operator^(Narrow other) const { return Narrow(bits_ ^ other.bits_); }
  Narrow operator&(Narrow other) const { return Narrow(bits_ & other.bits_); }
  Narrow operator|(Narrow other) const { return Narrow(bits_ | other.bits_); }
  Narrow operator~() const { return Narrow(~bits_); }

 private:
  explicit Narrow(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits_ = 0;
};

TEST(PlaneInterface, IsAllThatTheSearchesNeed) {
  const Engine engine{.name = "narrow",
                      .width = 1,
                      .aes256 = search<Narrow, Aes256, BitSerialAes<Narrow>::passes>,
                      .sha1 = search<Narrow, Sha1, Sha1Planes<Narrow>::passes>,
                      .keccak = search<Narrow, Keccak, KeccakPlanes<Narrow>::passes>};
  const SearchSpace space(Seed{{9, 8, 7}});
  for (const char* scheme : {"aes256", "sha1", "sha3-256"}) {
    const Part part{space, plant(scheme, space.seed_at({3, 5077}), 1)};
    std::vector<Index> passes;
    make_scanner(engine, part)->scan({3, 5000, 5100}, passes);
    EXPECT_EQ(passes, std::vector<Index>{5077}) << scheme;
  }
}

/// FIPS 197, 5.1.1, by trial multiplication.
unsigned defined_sbox(unsigned x) {
  const auto product = [](unsigned a, unsigned b) {
    unsigned sum = 0;
    for (; b != 0; b >>= 1, a = a << 1 ^ (a >> 7) * 0x11b) sum ^= a * (b & 1);
    return sum;
  };
  unsigned inverse = 255;
  while (inverse > 0 && product(x, inverse) != 1) --inverse;
  unsigned out = 0x63;
  for (int i = 0; i < 8; ++i) {
    for (const int j : {0, 4, 5, 6, 7}) out ^= (inverse >> (i + j) % 8 & 1) << i;
  }
  return out;
}

TEST(SboxCircuit, EqualsTheDefinitionOnEveryByte) {
  ASSERT_EQ(defined_sbox(0x53), 0xedU);
  for (unsigned x = 0; x < 256; ++x) {
    Bits<Narrow, 8> byte;
    for (int i = 0; i < 8; ++i) byte.bit[i] = broadcast<Narrow>(x >> i);
    byte = substitute(byte);
    unsigned out = 0;
    for (int i = 0; i < 8; ++i) {
      std::uint32_t word = 0;
      byte.bit[i].store(&word);
      out |= (word & 1) << i;
    }
    EXPECT_EQ(out, defined_sbox(x)) << x;
  }
}

/// For each step of each batch, the seed of each PE.
std::vector<std::array<Seed, 32>> tried;

Narrow record_and_pass(const Sha1& /*filter*/, const Elements<Narrow>& elements) {
  auto& seeds = tried.emplace_back();
  for (int bit = 0; bit < kSeedBits; ++bit) {
    std::uint32_t word = 0;
    elements.seed_bit(bit).store(&word);
    for (; word != 0; word &= word - 1) seeds[std::countr_zero(word)].flip(bit);
  }
  return ~Narrow{};
}

/// Every index passes once, and PE e tried the seed of each index that it answered for.
void expect_shared_mapping(const SearchSpace& space, const Range& range) {
  const Engine recorder{.width = 1, .sha1 = search<Narrow, Sha1, record_and_pass>};
  const Part part{space, plant("sha1", Seed{}, 1)};
  std::vector<Index> passes;
  tried.clear();
  make_scanner(recorder, part)->scan(range, passes);

  std::sort(passes.begin(), passes.end());
  std::vector<Index> all(range.size());
  std::iota(all.begin(), all.end(), range.begin);
  ASSERT_TRUE(passes == all);
  constexpr Index kFullBatch = 32 * kMostSteps;
  for (Index offset = 0; offset < range.size(); ++offset) {
    const Index batch = offset / kFullBatch;
    const Index steps = (std::min(kFullBatch, range.size() - batch * kFullBatch) + 31) / 32;
    const Index inside = offset % kFullBatch;
    ASSERT_TRUE(tried.at(batch * kMostSteps + inside % steps)[inside / steps] ==
                space.seed_at({range.shell, range.begin + offset}))
        << space.bits() << " bits, index " << range.begin + offset << " of shell " << range.shell;
  }
}

TEST(ProcessingElements, GiveEveryIndexTheSeedOfTheSharedMapping) {
  std::mt19937_64 random(6);
  const auto random_space = [&](int bits) {
    Seed reference;
    for (std::uint8_t& byte : reference.bytes) byte = random();
    Bytes order(bits);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    return SearchSpace(reference, bits, order);
  };
  const SearchSpace small = random_space(12);
  for (int shell = 0; shell <= 12; ++shell) expect_shared_mapping(small, small.shell(shell));

  const SearchSpace space = random_space(kSeedBits);
  expect_shared_mapping(space, space.shell(1));
  expect_shared_mapping(space, space.shell(255));
  for (const int shell : {2, 3, 5, 11, 12, 128, 254}) {
    const Index end = space.shell(shell).end;
    const Index size = shell < 10 ? 9000 : 300;  // 9000 is more than one batch.
    for (const Index begin : {Index{0}, random() % (end - size), end - size}) {
      expect_shared_mapping(space, {shell, begin, begin + size});
    }
  }
}

TEST(BitSlicedKernels, FindSeedsAtTheSeamsOfFullBatches) {
  const SearchSpace space(Seed{{1, 2, 3}});
  for (const Engine* engine : runnable_engines()) {
    const Index batch = 32 * engine->width * kMostSteps;
    const Range range{4, 70'000'001, 70'000'001 + batch + 3};
    for (const char* scheme : {"aes256", "sha1", "sha3-256"}) {
      for (const Index offset : {Index{kMostSteps - 1}, Index{kMostSteps}, batch - 1, batch}) {
        const Part part{space, plant(scheme, space.seed_at({4, range.begin + offset}), 1)};
        std::vector<Index> passes;
        make_scanner(*engine, part)->scan(range, passes);
        EXPECT_EQ(passes, std::vector<Index>{range.begin + offset}) << scheme << engine->name;
      }
    }
  }
}

}  // namespace
}  // namespace rbc::kernels::bitsliced
