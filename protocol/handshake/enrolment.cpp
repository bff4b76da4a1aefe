#include "protocol/handshake/enrolment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "protocol/handshake/screening.h"

namespace rbc::handshake {
namespace {

enum class Trit : std::uint8_t { kZero, kOne, kUnstable, kFixed };

/// Cells are paired within one bit column of this many neighbouring 32-bit words.
constexpr std::uint32_t kWordBits = 32;
constexpr std::uint32_t kBlockBits = 16 * kWordBits;
constexpr std::size_t kComfortableCells = 2048;
constexpr double kLeastErrorRate = 1e-5;
constexpr double kMostErrorRate = 0.25;

struct Ternary {
  std::vector<Trit> cells;
  /// Cells in which exactly one readout disagrees with the rest.
  std::size_t lone_flips = 0;

  [[nodiscard]] std::size_t count(Trit trit) const { return std::ranges::count(cells, trit); }
};

Ternary classify(const std::vector<Readout>& readouts) {
  std::vector<std::uint16_t> ones(8 * readouts[0].bytes.size());
  for (const Readout& readout : readouts) {
    for (std::uint32_t a = 0; a < ones.size(); ++a) ones[a] += cell_value(readout.bytes, a) ? 1 : 0;
  }
  Ternary ternary;
  for (const std::size_t count : ones) {
    const std::size_t flips = std::min(count, readouts.size() - count);
    ternary.cells.push_back(flips > 0 ? Trit::kUnstable : count > 0 ? Trit::kOne : Trit::kZero);
    if (flips == 1) ++ternary.lone_flips;
  }
  return ternary;
}

/// Bytes that firmware wrote are the same on every board. They show as a stretch without an
/// unstable cell, so long that chance would give one in fewer than a thousand memories.
void exclude_fixed_stretches(std::vector<Trit>& cells, std::size_t unstable) {
  const double quiet = 1 - static_cast<double>(unstable) / cells.size();
  const double longest = quiet > 0 ? std::log(1e-3 / unstable) / std::log(quiet) : 0;
  for (auto start = cells.begin(); start != cells.end();) {
    const auto end = std::find(start, cells.end(), Trit::kUnstable);
    if (end - start > longest) std::fill(start, end, Trit::kFixed);
    start = end == cells.end() ? end : end + 1;
  }
}

/// Pairs each stable zero with a stable one from the same column and block, and keeps one of the
/// two by a coin. So the values are independent coins, not a known count of ones, and a bias of
/// the whole memory, of a region or of a bit column does not show in the addresses.
std::vector<StableCell> unbiased_cells(const std::vector<Trit>& cells, Random& random) {
  std::vector<StableCell> chosen;
  std::array<std::vector<std::uint32_t>, 2> by_value;
  for (std::size_t block = 0; block < cells.size(); block += kBlockBits) {
    const std::size_t end = std::min<std::size_t>(block + kBlockBits, cells.size());
    for (std::uint32_t column = 0; column < kWordBits; ++column) {
      for (auto& addresses : by_value) addresses.clear();
      for (std::uint32_t a = block + column; a < end; a += kWordBits) {
        if (cells[a] <= Trit::kOne) by_value[static_cast<int>(cells[a])].push_back(a);
      }
      for (auto& addresses : by_value) std::shuffle(addresses.begin(), addresses.end(), random);
      for (std::size_t i = 0; i < std::min(by_value[0].size(), by_value[1].size()); ++i) {
        const std::uint32_t coin = random() & 1;
        chosen.push_back({by_value[coin][i], coin == 1});
      }
    }
  }
  std::shuffle(chosen.begin(), chosen.end(), random);
  return chosen;
}

/// Leave-one-out: a lone flip is a cell that the other n - 1 readouts would have called stable.
/// In SRAM that rate falls as 1/n, hence the step from n - 1 to n.
double estimate_error_rate(std::size_t lone_flips, std::size_t stable, double readouts) {
  const double missed = lone_flips / readouts;
  return std::clamp(missed / (stable + missed) * (readouts - 1) / readouts, kLeastErrorRate,
                    kMostErrorRate);
}

}  // namespace

void validate(const Image& image) {
  if (image.cells.size() < kMinImageCells || image.cells.size() > kMaxImageCells ||
      image.memory_bytes > kMaxReadoutBytes || image.readouts < kMinReadouts ||
      image.readouts > kMaxReadouts ||
      !(image.error_rate >= kLeastErrorRate && image.error_rate <= kMostErrorRate)) {
    throw std::invalid_argument("the image's size, readouts or error rate is out of range");
  }
  std::vector<bool> seen(8 * image.memory_bytes);
  double ones = 0;
  for (const StableCell& cell : image.cells) {
    if (cell.address >= seen.size() || seen[cell.address]) {
      throw std::invalid_argument("the image names a cell twice, or one beyond the memory");
    }
    seen[cell.address] = true;
    ones += cell.value ? 1 : 0;
  }
  const double cells = image.cells.size();
  if (std::abs(ones - cells / 2) > 3.5 * std::sqrt(cells)) {  // Seven standard deviations.
    throw std::invalid_argument("the image must hold about as many zeros as ones");
  }
}

Survey survey(std::vector<Readout> readouts, Random& random) {
  Survey result{.warnings = screen(readouts)};
  Ternary ternary = classify(readouts);
  result.unstable = ternary.count(Trit::kUnstable);
  exclude_fixed_stretches(ternary.cells, result.unstable);
  result.stable_zeros = ternary.count(Trit::kZero);
  result.stable_ones = ternary.count(Trit::kOne);
  result.fixed = ternary.count(Trit::kFixed);

  std::vector<StableCell> cells = unbiased_cells(ternary.cells, random);
  result.usable = cells.size();
  if (cells.size() < kMinImageCells) {
    throw std::invalid_argument("too few usable cells: " + std::to_string(cells.size()) +
                                ", and enrolment needs " + std::to_string(kMinImageCells) +
                                ". Each takes a stable zero and a stable one close together; "
                                "this memory has " +
                                std::to_string(result.stable_zeros) + " stable zeros, " +
                                std::to_string(result.stable_ones) + " stable ones, " +
                                std::to_string(result.unstable) + " unstable and " +
                                std::to_string(result.fixed) + " fixed cells. Read out more of it");
  }
  if (result.fixed > 0) {
    result.warnings.push_back(std::to_string(result.fixed) +
                              " cells lie in stretches that never vary, as if firmware wrote them, "
                              "and are left out");
  }
  if (cells.size() < kComfortableCells) {
    result.warnings.push_back("only " + std::to_string(cells.size()) +
                              " cells are usable, which leaves few to replace those that drift");
  }
  cells.resize(std::min(cells.size(), kMaxImageCells));
  result.image = {
      .cells = std::move(cells),
      .error_rate = estimate_error_rate(ternary.lone_flips,
                                        result.stable_zeros + result.stable_ones, readouts.size()),
      .readouts = static_cast<std::uint32_t>(readouts.size()),
      .memory_bytes = static_cast<std::uint32_t>(readouts[0].bytes.size())};
  return result;
}

double chance_within(int distance, double error_rate) {
  double term = std::pow(1 - error_rate, kSeedBits);
  double sum = 0;
  for (int flips = 0; flips <= std::min(distance, kSeedBits); ++flips) {
    sum += term;
    term *= error_rate / (1 - error_rate) * (kSeedBits - flips) / (flips + 1);
  }
  return std::min(sum, 1.0);
}

}  // namespace rbc::handshake
