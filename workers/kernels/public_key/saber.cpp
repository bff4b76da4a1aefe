#include "workers/kernels/public_key/saber.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>

#include "workers/kernels/cpu_features.h"
#include "workers/kernels/filters/keccak.h"
#include "workers/kernels/public_key/saber_filter.h"

namespace rbc::kernels {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = SaberFilter::Word;

constexpr int kDegree = 256;
constexpr int kMatrixBits = 13;
constexpr int kKeyBits = 10;

struct Parameters {
  std::string_view name;
  int rank;  ///< Polynomials in the secret and in the key.
  int mu;    ///< Bits of noise for each coefficient of the secret.
};

constexpr std::array<Parameters, 3> kSets = {
    {{"lightsaber", 2, 10}, {"saber", 3, 8}, {"firesaber", 4, 6}}};

/// Number `index` of a string of numbers that are at most 16 bits wide. Reads up to 3 bytes past
/// it.
std::uint16_t unpack(ByteView bytes, int width, int index) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &bytes[index * width / 8], sizeof bits);
  return bits >> (index * width % 8) & ((1U << width) - 1);
}

/// The first column of the matrix: the polynomials that meet the secret in the key's first.
std::vector<std::uint16_t> matrix_column(const Parameters& set, ByteView matrix_seed) {
  Word seed[4];
  std::memcpy(seed, matrix_seed.data(), sizeof seed);
  Word state[25];
  absorb_seed(seed, state);
  Bytes matrix;
  while (std::ssize(matrix) < set.rank * set.rank * kDegree * kMatrixBits / 8) {
    keccak_permute(state);
    const auto* output = reinterpret_cast<const std::uint8_t*>(state);
    matrix.insert(matrix.end(), output, output + sizeof(Word) * SaberFilter::kRateWords);
  }
  std::vector<std::uint16_t> column(set.rank * kDegree);
  for (int i = 0; i < std::ssize(column); ++i) {
    column[i] = unpack(matrix, kMatrixBits, i / kDegree * set.rank * kDegree + i % kDegree);
  }
  return column;
}

/// Fills a zeroed test of coefficient `k` of the key.
void weigh(SaberFilter::Coefficient& test, int k, const Parameters& set,
           std::span<const std::uint16_t> column, ByteView key) {
  constexpr int kStep = 1 << (kMatrixBits - kKeyBits);
  test.offset = kStep / 2 - kStep * unpack(key, kKeyBits, k);
  int pair = 0;
  std::uint16_t previous = 0;
  for (int i = 0; i < std::ssize(column); ++i) {
    // X^256 = -1, so the terms that wrap around count negatively.
    const std::uint16_t weight = i % kDegree <= k ? column[i - i % kDegree * 2 + k]
                                                  : -column[i - i % kDegree * 2 + k + kDegree];
    test.offset -= weight * (set.mu / 2);  // Each inverted bit adds one too many.
    for (const int end = pair + set.mu / 2; pair < end; ++pair) {
      // The shift before this one left this pair, and those above it, in place times four.
      const std::uint16_t factor = pair % 8 == 0 ? weight : weight - 4 * previous;
      test.weights[pair / 32][pair % 8] |= Word{factor} << (pair / 8 % 4 * 16);
      previous = weight;
    }
  }
}

std::shared_ptr<const SaberFilter> make_saber_filter(const Target& target) {
  const auto* set = std::find_if(kSets.begin(), kSets.end(),
                                 [&](const Parameters& row) { return row.name == target.scheme; });
  assert(set != kSets.end());
  const auto filter = std::make_shared<SaberFilter>();
  const int noise_bits = set->rank * kDegree * set->mu;
  filter->noise_words = noise_bits / 64;
  for (int first = 0; first < noise_bits; first += set->mu) {
    for (int bit = first + set->mu / 2; bit < first + set->mu; ++bit) {
      filter->negative[bit / 64] |= Word{1} << bit % 64;
    }
  }
  const auto column = matrix_column(*set, ByteView(target.response).last(kSeedBytes));
  for (int k = 0; k < SaberFilter::kCoefficients; ++k) {
    weigh(filter->coefficients[k], k, *set, column, target.response);
  }
  return filter;
}

template <const Sieve& Compiled>
void add_saber_variant(std::vector<Kernel>& kernels, const char* variant) {
  const auto prepare = [](const Part& part) {
    return make_scanner(Compiled, part.space, make_saber_filter(part.target));
  };
  for (const Parameters& set : kSets) {
    kernels.push_back({.scheme = std::string(set.name),
                       .variant = variant,
                       .prepare = prepare,
                       .granularity = static_cast<Index>(Compiled.width)});
  }
}

}  // namespace

void add_saber_kernels(std::vector<Kernel>& kernels) {
  add_saber_variant<kSaberBaseline>(kernels, "baseline");
#if defined(__x86_64__)
  const CpuFeatures has = cpu_features();
  if (has.avx2) add_saber_variant<kSaberAvx2>(kernels, "avx2");
  if (has.avx512) add_saber_variant<kSaberAvx512>(kernels, "avx512");
#endif
}

}  // namespace rbc::kernels
