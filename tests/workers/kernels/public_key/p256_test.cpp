#include "workers/kernels/public_key/p256.h"

#include <gtest/gtest.h>
#include <openssl/bn.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "protocol/schemes/openssl.h"
#include "protocol/schemes/scheme.h"
#include "protocol/space/combinadic.h"
#include "protocol/space/hex.h"
#include "tests/workers/kernels/plain_oracle.h"
#include "tests/workers/kernels/range_checks.h"
#include "workers/kernels/public_key/p256_table.h"

namespace rbc::kernels::p256 {
namespace {

using Indices = std::vector<Index>;

Seed random_seed(std::mt19937_64& random) {
  Seed seed;
  for (std::uint8_t& byte : seed.bytes) byte = random();
  return seed;
}

SearchSpace shuffled_space(std::mt19937_64& random, int bits) {
  Bytes order(bits);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  return SearchSpace(random_seed(random), bits, order);
}

Part planted(const SearchSpace& space, Hit hit) {
  return {space, plant("p256", space.seed_at(hit), 0)};
}

Indices passes(const Scanner& scanner, Range range) {
  Indices found;
  scanner.scan(range, found);
  std::sort(found.begin(), found.end());
  return found;
}

// Random elements almost never carry through a whole limb, so these are made of extreme limbs.
TEST(P256Field, AgreesWithOpenSslWhereCarriesRunFurthest) {
  using Number = Owned<BIGNUM, BN_free>;
  const Owned<BN_CTX, BN_CTX_free> context(BN_CTX_new());
  const BIGNUM* p = BN_get0_nist_prime_256();
  const auto number = [](const Element::Limbs& limbs) {
    return Number(BN_lebin2bn(reinterpret_cast<const std::uint8_t*>(limbs.data()), 32, nullptr));
  };
  const Element half_of_r({0, 0, 1, 0});
  const Element r = half_of_r * half_of_r;
  const Element r_inverse = r.inverse();
  const std::array<std::uint64_t, 7> extremes = {
      0, 1, 0xffffffff, 0xffffffff00000000, 0xffffffff00000001, ~1ULL, ~0ULL};
  std::mt19937_64 random(1);
  const auto draw = [&] {
    Element::Limbs limbs;
    for (std::uint64_t& limb : limbs) limb = extremes[random() % extremes.size()];
    return Element(limbs) * r_inverse;  // Its Montgomery form is those limbs, modulo p.
  };
  const Number expected(BN_new());
  for (int trial = 0; trial < 20000; ++trial) {
    const Element a = draw();
    const Element b = draw();
    const auto agrees = [&](const Element& result, auto operation) {
      operation(expected.get(), number(a.limbs()).get(), number(b.limbs()).get(), p, context.get());
      return BN_cmp(expected.get(), number(result.limbs()).get()) == 0;
    };
    ASSERT_TRUE(agrees(a + b, BN_mod_add));
    ASSERT_TRUE(agrees(a - b, BN_mod_sub));
    ASSERT_TRUE(agrees(a * b * r, BN_mod_mul));
  }
}

/// Builds the third table as a worker does: by scanning, on several threads. Every scan on the way,
/// whichever table it meets, must find its seed.
void scan_until_complete(MoveTables& tables) {
  std::vector<std::jthread> threads;
  for (const int variation : {1, 2}) {
    threads.emplace_back([&tables, variation] {
      std::mt19937_64 random(variation);
      const SearchSpace space(random_seed(random));
      while (tables.best_for(5).flips() < 3) {
        const Hit hit{5, random() % space.shell(5).end};
        const Part part = planted(space, hit);
        const Range range{5, hit.index - std::min<Index>(hit.index, 50'000'000), hit.index + 1};
        EXPECT_EQ(passes(*prepare(part, tables), range), Indices{hit.index});
        // As if more had been searched, to keep the test short.
        for (int scan = 0; scan < 30; ++scan) tables.invest(5, 10'000);
      }
    });
  }
}

/// The parameter is the number of flips in the largest table.
class P256Scanner : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() == 3) scan_until_complete(tables());
  }
  void TearDown() override { EXPECT_EQ(tables().best_for(kSeedBits).flips(), GetParam()); }

  static MoveTables& tables() {
    static std::array<MoveTables, 2> sets;
    return sets[GetParam() - 2];
  }

  std::mt19937_64 random_{3};
};

INSTANTIATE_TEST_SUITE_P(Tables, P256Scanner, testing::Values(2, 3));

TEST_P(P256Scanner, FindsEverySeedOfASmallSpaceInItsOwnShellOnly) {
  const SearchSpace space = shuffled_space(random_, 8);
  for (int shell = 0; shell <= space.bits(); ++shell) {
    for (Index index = 0; index < space.shell(shell).end; ++index) {
      const Part part = planted(space, {shell, index});
      const auto scanner = prepare(part, tables());
      for (int other = 0; other <= space.bits(); ++other) {
        ASSERT_EQ(passes(*scanner, space.shell(other)), other == shell ? Indices{index} : Indices{})
            << "planted at " << shell << ":" << index << ", scanned " << other;
      }
    }
  }
}

TEST_P(P256Scanner, KeepsToItsRanges) {
  Kernel on_these_tables = kernel();
  on_these_tables.prepare = [](const Part& part) { return prepare(part, tables()); };
  EXPECT_NO_THROW(RangeChecks(on_these_tables, plain_oracle, 12, 10000).all());
}

TEST_P(P256Scanner, PassesOneIndexOfAWholeShell) {
  const SearchSpace space = shuffled_space(random_, kSeedBits);
  const int shell = GetParam() + 2;
  const Hit hit{shell, random_() % space.shell(shell).end};
  const Part part = planted(space, hit);
  EXPECT_EQ(passes(*prepare(part, tables()), space.shell(shell)), Indices{hit.index});
}

TEST_P(P256Scanner, ReadsEveryFormAndTellsAKeyFromItsNegative) {
  for (int trial = 0; trial < 8; ++trial) {  // Enough for both parities of y.
    const SearchSpace space(random_seed(random_));
    const Hit hit{trial % 4, 0};
    for (const Bytes& form : {Bytes(33, 2), Bytes(65, 4), Bytes(65, 6)}) {
      Part part{space, {.scheme = "p256", .response = form}};
      part.target.response = scheme_named("p256").evaluate(space.seed_at(hit), part.target);
      EXPECT_EQ(passes(*prepare(part, tables()), space.shell(hit.shell)), Indices{0});
    }
    Part negative = planted(space, hit);
    negative.target.response[0] ^= 1;
    EXPECT_EQ(passes(*prepare(negative, tables()), space.shell(hit.shell)), Indices{});
  }
}

TEST_P(P256Scanner, IgnoresFlipsOutsideTheSearchedBits) {
  const SearchSpace space = shuffled_space(random_, 100);
  Seed seed = space.seed_at({2, 77});
  seed.flip(100);
  const Part part{space, plant("p256", seed, 0)};
  EXPECT_EQ(passes(*prepare(part, tables()), space.shell(3)), Indices{});
}

// Among the lowest bits of scalars near zero and near the order, sums double and cancel, the
// reference seed's key can be infinity, and scalars past the order wrap around.
TEST_P(P256Scanner, AgreesWithBruteForceAroundZeroAndTheOrder) {
  constexpr int kLowBits = 6;
  Bytes order(kSeedBits);
  std::iota(order.begin(), order.end(), 248);  // The last byte first.
  const Seed group_order =
      seed_from(parse_hex("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"));
  Seed small;
  small.bytes.back() = 0x15;
  int found = 0;
  for (const Seed& reference : {Seed{}, small, group_order}) {
    for (std::uint8_t scalar = 1; scalar <= 32; ++scalar) {
      small.bytes.back() = scalar;
      const Part part{SearchSpace(reference, kSeedBits, order), plant("p256", small, 0)};
      const auto scanner = prepare(part, tables());
      for (int shell = 0; shell <= kLowBits; ++shell) {
        const Range range{shell, 0, binomial(kLowBits, shell)};
        Indices expected;
        for (Index i = 0; i < range.end; ++i) {
          if (matches(part.space.seed_at({shell, i}), part.target)) expected.push_back(i);
        }
        ASSERT_EQ(passes(*scanner, range), expected) << "scalar " << int{scalar};
        found += std::ssize(expected);
      }
    }
  }
  EXPECT_EQ(found, 3 * 32);
}

TEST(P256Tables, LowShellsNeverBuildTheLargeTable) {
  MoveTables tables;
  for (int scan = 0; scan < 10'000; ++scan) tables.invest(3, 10'000);
  EXPECT_EQ(tables.best_for(6).flips(), 2);
}

}  // namespace
}  // namespace rbc::kernels::p256
