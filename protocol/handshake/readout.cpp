#include "protocol/handshake/readout.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "protocol/handshake/readout_text.h"
#include "support/text.h"

namespace rbc::handshake {
namespace {

/// Enough for 64 of the largest readouts at 16 bytes a line, or 4 at one byte a line.
constexpr std::size_t kMaxLines = std::size_t{1} << 22;

/// Text may carry NULs and a little line noise; under 40% of a memory's other bytes are printable.
bool looks_like_text(std::string_view contents) {
  std::size_t plain = 0;
  std::size_t other = 0;
  for (const char c : contents) {
    if (c != '\0')
      ++((c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t' ? plain : other);
  }
  return plain > 4 * other || (contents.find('\n') != std::string_view::npos && is_utf8(contents));
}

/// Digits are ASCII, so dropping the NULs that serial ports add also decodes UTF-16 and UTF-32.
std::string to_ascii(std::string_view contents) {
  std::string text;
  text.reserve(contents.size());
  bool in_colour_code = false;
  for (const char c : contents) {
    if (c == '\0' || c == '\x1a') continue;
    if (c == '[' && text.ends_with('\x1b')) {
      text.pop_back();
      in_colour_code = true;
    } else if (in_colour_code) {
      in_colour_code = c == ';' || (c >= '0' && c <= '9');
    } else {
      text.push_back(c);
    }
  }
  for (const std::string_view mark : {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}) {
    if (text.starts_with(mark)) text.erase(0, mark.size());
  }
  for (std::size_t at = 0; (at = text.find("\xc2\xa0", at)) != std::string::npos;) {
    text[at] = text[at + 1] = ' ';  // A no-break space.
  }
  return text;
}

std::vector<Line> split_lines(std::string_view text) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<Line> lines;
  int number = 1;
  int gap = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    if (const std::string_view line = trim(text.substr(at, end - at)); !line.empty()) {
      if (lines.size() == kMaxLines) {
        throw LineError(number, "too many lines; put the readouts in separate files");
      }
      lines.push_back({line, number, std::exchange(gap, 0)});
    }
    if (end < text.size() && text[end] == line_end) {
      ++number;
      ++gap;
    }
    at = end + 1;
  }
  return lines;
}

std::vector<Dump> read_dumps(std::string_view contents, ReadoutFormat format) {
  if (format == ReadoutFormat::kBinary ||
      (format == ReadoutFormat::kAuto && !looks_like_text(contents))) {
    return {{.bytes = Bytes(contents.begin(), contents.end())}};
  }
  const std::string text = to_ascii(contents);
  const std::vector<Line> lines = split_lines(text);
  const bool intel = format == ReadoutFormat::kIntelHex ||
                     (format == ReadoutFormat::kAuto && looks_like_intel_hex(lines));
  return intel ? read_intel_hex(lines) : read_digits(lines, format);
}

void check_sizes(const std::vector<Dump>& dumps) {
  for (const Dump& dump : dumps) {
    if (dump.bytes.size() > kMaxReadoutBytes) {
      throw LineError(dump.line, "a readout of " + std::to_string(dump.bytes.size()) +
                                     " bytes is over the limit of 1 MiB; read less of the memory");
    }
    if (dump.bytes.size() != dumps[0].bytes.size()) {
      throw LineError(dump.line, "unequal readouts: the one from here has " +
                                     std::to_string(dump.bytes.size()) +
                                     " bytes, the one from line " + std::to_string(dumps[0].line) +
                                     " has " + std::to_string(dumps[0].bytes.size()) +
                                     "; one is cut short, or a garbled line splits it");
    }
  }
  if (dumps.size() > kMaxReadouts) {
    throw LineError(0, "more than " + std::to_string(kMaxReadouts) + " readouts; use fewer");
  }
}

}  // namespace

ReadoutFormat readout_format_named(std::string_view name) {
  const std::vector<std::string> names = {"auto", "binary", "intel-hex", "hex",
                                          "rows", "bits",   "decimal"};
  const auto found = std::find(names.begin(), names.end(), lower_case(trim(name)));
  if (found == names.end()) {
    throw std::invalid_argument("unknown format " + quote(name) + "; " + suggest(name, names));
  }
  return static_cast<ReadoutFormat>(found - names.begin());
}

std::vector<Readout> parse_readouts(std::string_view contents, const std::string& source,
                                    ReadoutFormat format) {
  const auto place = [&](int line) {
    return line == 0 ? source : source + ":" + std::to_string(line);
  };
  try {
    if (contents.empty()) throw LineError(0, "the file is empty");
    if (contents.size() > kMaxReadoutFileBytes) throw LineError(0, "over the limit of 64 MiB");
    std::vector<Dump> dumps = read_dumps(contents, format);
    if (dumps.empty()) {
      throw LineError(0, "no readout found in this text; for raw bytes, use --format binary");
    }
    check_sizes(dumps);
    std::vector<Readout> readouts;
    readouts.reserve(dumps.size());
    for (Dump& dump : dumps) {
      readouts.push_back({place(dumps.size() == 1 ? 0 : dump.line), std::move(dump.bytes)});
    }
    return readouts;
  } catch (const LineError& error) {
    throw std::invalid_argument(place(error.line) + ": " + error.what());
  }
}

}  // namespace rbc::handshake
