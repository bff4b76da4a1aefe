#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/handshake/readout.h"

// The readers of the text formats, for readout.cpp.
namespace rbc::handshake {

/// A line that is not blank, without the spaces at its ends.
struct Line {
  std::string_view text;
  int number = 0;
  /// The line-end characters before it; more than usual mean a blank line.
  int gap = 0;
};

/// A readout, and the line where it starts.
struct Dump {
  int line = 0;
  Bytes bytes;
};

struct LineError : std::invalid_argument {
  LineError(int number, const std::string& cause) : invalid_argument(cause), line(number) {}
  int line;
};

/// The value of a hex digit, or -1.
constexpr int hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

bool looks_like_intel_hex(std::span<const Line> lines);

// These throw LineError.
std::vector<Dump> read_intel_hex(std::span<const Line> lines);
/// Hex, rows, bits or decimal; with kAuto, whichever the digits show.
std::vector<Dump> read_digits(std::span<const Line> lines, ReadoutFormat format);

}  // namespace rbc::handshake
