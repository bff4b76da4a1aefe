#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/handshake/crypto.h"
#include "protocol/handshake/readout.h"

namespace rbc::handshake {

/// A device needs this many usable cells, and the service keeps no more than that many.
inline constexpr std::size_t kMinImageCells = 512;
inline constexpr std::size_t kMaxImageCells = 16384;

struct StableCell {
  std::uint32_t address = 0;
  bool value = false;
};

/// What the service keeps of a memory. It is as secret as the memory itself.
struct Image {
  /// In random order. Each value is a fair coin, whatever the bias of the memory around the cell.
  std::vector<StableCell> cells;
  /// The estimated chance that one of them reads wrong, before any handshake has shown more.
  double error_rate = 0;
  std::uint32_t readouts = 0;
  std::uint32_t memory_bytes = 0;
};

/// Throws std::invalid_argument unless it could be the result of `survey`.
void validate(const Image& image);

/// What an operator asks of the service.
struct Enrolment {
  std::string device;
  /// If empty, that of the enrolment that it replaces, or else the caller's.
  std::string tenant;
  handshake::Image image;
  /// Without this, a name that is taken is refused.
  bool replace = false;
};

/// The ternary image in figures, for the operator. It gives no cell away.
struct Survey {
  Image image;
  std::size_t stable_zeros = 0;
  std::size_t stable_ones = 0;
  std::size_t unstable = 0;
  /// Cells in stretches too quiet to be power-up state, such as bytes that the firmware wrote.
  std::size_t fixed = 0;
  /// The stable cells that are left once the bias is taken out.
  std::size_t usable = 0;
  std::vector<std::string> warnings;
};

/// Classes each cell as 0, 1 or unstable and chooses the image. Throws std::invalid_argument if
/// `screen` does, or too few cells are usable.
Survey survey(std::vector<Readout> readouts, Random& random);

/// The chance that at most `distance` of a challenge's 256 cells read wrong.
double chance_within(int distance, double error_rate);

}  // namespace rbc::handshake
