#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/space/seed.h"

namespace rbc::handshake {

inline constexpr std::size_t kMaxReadoutBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxReadoutFileBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxReadouts = 1000;

/// One power-up state of a memory.
struct Readout {
  /// The file, and the line where it holds several readouts.
  std::string source;
  Bytes bytes;
};

inline bool cell_value(ByteView readout, std::uint32_t address) {
  return (readout[address / 8] >> (address % 8) & 1) != 0;
}

enum class ReadoutFormat {
  kAuto,
  kBinary,
  kIntelHex,
  kHex,      ///< Bytes in hex; a readout goes on over as many lines as it takes.
  kRows,     ///< One readout in hex on each line, alone or in a column of a CSV file.
  kBits,     ///< 0 and 1, eight to a byte, most significant first.
  kDecimal,  ///< Bytes as 0 to 255.
};

/// Throws std::invalid_argument with a suggestion.
ReadoutFormat readout_format_named(std::string_view name);

/// The readouts in the contents of a file: at least one, and all of one length. Throws
/// std::invalid_argument, naming `source` and the line but none of the data, if the file is garbled
/// or its format is ambiguous.
std::vector<Readout> parse_readouts(std::string_view contents, const std::string& source,
                                    ReadoutFormat format = ReadoutFormat::kAuto);

}  // namespace rbc::handshake
