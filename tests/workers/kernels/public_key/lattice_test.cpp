#include <gtest/gtest.h>

#include "protocol/schemes/scheme.h"
#include "workers/kernels/kernel.h"

namespace rbc {
namespace {

using Indices = std::vector<Index>;

constexpr Hit kHit{2, 1234};
constexpr Range kAroundHit{2, 1200, 1300};

std::vector<Kernel> kernels_of(std::initializer_list<std::string_view> words) {
  std::vector<Kernel> chosen;
  for (const std::string_view word : words) {
    const std::size_t before = chosen.size();
    for (const Kernel& kernel : cpu_kernels()) {
      if (kernel.scheme.find(word) != std::string::npos) chosen.push_back(kernel);
    }
    EXPECT_GE(chosen.size(), before + 3) << "too few kernels of " << word;
  }
  return chosen;
}

Part planted(const Kernel& kernel) {
  const SearchSpace space(Seed{{3, 1, 4, 1, 5, 9, 2, 6}});
  return {space, plant(kernel.scheme, space.seed_at(kHit), 5)};
}

Indices passes(const Kernel& kernel, const Part& part, Range range = kAroundHit) {
  Indices found;
  kernel.prepare(part)->scan(range, found);
  return found;
}

// The middle of a key is neither rho, nor a matrix seed, nor one of Saber's first coefficients.
TEST(Lattices, AKeyThatIsWrongOnlyWhereNoKernelLooksPassesButIsNoMatch) {
  for (const Kernel& kernel : kernels_of({"ml-dsa", "dilithium", "ml-kem", "saber"})) {
    SCOPED_TRACE(kernel.scheme + " on " + kernel.variant);
    Part part = planted(kernel);
    const Seed seed = part.space.seed_at(kHit);
    EXPECT_TRUE(matches(seed, part.target));
    part.target.response[part.target.response.size() / 2] ^= 1;
    EXPECT_NO_THROW(validate(part.target));
    EXPECT_EQ(passes(kernel, part), Indices{kHit.index});
    EXPECT_FALSE(matches(seed, part.target));
  }
}

TEST(Saber, ComparesEveryBitOfFourCoefficients) {
  for (const Kernel& kernel : kernels_of({"saber"})) {
    const Part part = planted(kernel);
    for (int bit = 0; bit < 40; ++bit) {
      Part damaged = part;
      damaged.target.response[bit / 8] ^= 1 << bit % 8;
      EXPECT_EQ(passes(kernel, damaged), Indices{})
          << kernel.scheme << " on " << kernel.variant << ", bit " << bit;
    }
  }
}

// About 30 of these candidates have the right first coefficient.
TEST(Saber, PassesOneIndexOfAWholeShell) {
  for (const Kernel& kernel : kernels_of({"saber"})) {
    const Part part = planted(kernel);
    EXPECT_EQ(passes(kernel, part, part.space.shell(2)), Indices{kHit.index})
        << kernel.scheme << " on " << kernel.variant;
  }
}

}  // namespace
}  // namespace rbc
