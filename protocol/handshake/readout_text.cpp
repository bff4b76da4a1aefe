#include "protocol/handshake/readout_text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "protocol/handshake/encoding.h"
#include "protocol/handshake/screening.h"
#include "support/text.h"

namespace rbc::handshake {
namespace {

/// Dumps are wrapped at no more bytes than this, and no readout this short could be enrolled.
constexpr std::size_t kWidestWrap = 64;
constexpr std::string_view kSeparators = " \t,;:\"'";

using Words = std::vector<std::string_view>;

std::size_t count_hex_digits(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return hex_digit(c) >= 0; });
}

/// Without the time that a serial monitor puts first: "10:11:12", "[10:11:12]", "10:11:12.345 ->".
std::string_view without_time(std::string_view line) {
  const std::size_t end = line.find(' ');
  std::string_view time = line.substr(0, end);
  if (time.starts_with('[') && time.ends_with(']')) time = time.substr(1, time.size() - 2);
  if (end == std::string_view::npos || time.size() < 8 || time.find(':') != 2 ||
      time.rfind(':') != 5 || time.find_first_not_of("0123456789:.") != std::string_view::npos) {
    return line;
  }
  line = trim(line.substr(end));
  for (const std::string_view arrow : {"->", ">"}) {
    if (line.starts_with(arrow)) return trim(line.substr(arrow.size()));
  }
  return line;
}

/// The part of a line that can hold data: the one long column of a table, or what follows a time,
/// a label or an address such as "0010: ".
std::string_view data_column(std::string_view line) {
  line = without_time(line);
  if (line.ends_with('|')) line = line.substr(0, line.find("  |"));  // The text of hexdump -C.
  if (line.size() > 2 * kWidestWrap) {
    Words columns = split(line, ",;\t\"");
    std::erase_if(columns, [](auto column) { return count_hex_digits(column) <= 2 * kWidestWrap; });
    if (columns.size() == 1) line = columns[0];
  }
  const std::size_t colon = line.find(": ");
  if (colon == std::string_view::npos || colon < 4) return line;
  const std::string_view label = line.substr(0, colon);
  const bool address = count_hex_digits(label) + (label.starts_with("0x") ? 1 : 0) == label.size();
  if (!address && line.size() <= colon + 2 * kWidestWrap) return line;
  line.remove_prefix(colon + 2);
  // xxd writes bytes in pairs, and after two spaces the same bytes as text.
  return address && line.find(' ') == 4 ? line.substr(0, line.find("  ")) : line;
}

std::string_view without_0x(std::string_view word) {
  const bool marked = word.size() > 2 && (word.starts_with("0x") || word.starts_with("0X"));
  return marked ? word.substr(2) : word;
}

std::string_view first_word(const Line& line) {
  std::string_view text = without_time(line.text);
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
  return without_0x(text.substr(0, text.find_first_of(kSeparators)));
}

std::optional<std::uint64_t> number_of(std::string_view word, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

/// Whether a column holds addresses or row numbers, which rise in equal steps. Taken for data, they
/// would shift the cells and put bits that anyone knows into the image.
template <typename Column>
bool counts_up(std::span<const Line> lines, Column word_of) {
  constexpr std::size_t kSample = 1000;
  constexpr std::size_t kConvincingSteps = 7;
  Words column;
  for (const Line& line : lines) {
    if (column.size() == kSample) break;
    if (const std::string_view word = word_of(line); number_of(word, 16)) column.push_back(word);
  }
  for (const int base : {10, 16}) {
    std::map<std::uint64_t, std::size_t> steps;
    for (std::size_t i = 1; i < column.size(); ++i) {
      const auto from = number_of(column[i - 1], base);
      const auto to = number_of(column[i], base);
      if (from && to && *to > *from) ++steps[*to - *from];
    }
    for (const auto& [step, count] : steps) {
      // A few rows of one memory could rise by noise, but hardly as 1, 2, 3.
      const bool counts_rows = step == 1 && count >= 2 && number_of(column[0], 16) <= 1U;
      if (4 * count >= 3 * (column.size() - 1) && (count >= kConvincingSteps || counts_rows)) {
        return true;
      }
    }
  }
  return false;
}

Words words_of(const Line& line, bool numbered) {
  Words words = split(data_column(line.text), kSeparators);
  std::ranges::transform(words, words.begin(), without_0x);
  if (numbered && !words.empty() && words[0].data() == first_word(line).data() &&
      number_of(words[0], 16)) {
    words.erase(words.begin());
  }
  return words;
}

bool all_digits_below(int base, std::string_view word) {
  return std::all_of(word.begin(), word.end(),
                     [&](char c) { return hex_digit(c) >= 0 && hex_digit(c) < base; });
}

unsigned value_of(std::string_view word, int base) {
  unsigned value = 0;
  for (const char c : word) value = value * base + hex_digit(c);
  return value;
}

/// How the bytes of a file are written.
struct Notation {
  ReadoutFormat format = ReadoutFormat::kHex;
  /// Bits only: each word is a byte without its leading zeros.
  bool unpadded = false;
  /// Each line starts with its address or number.
  bool numbered = false;
};

/// Goes by nine in ten of the digits, so that a banner or a garbled line does not decide.
Notation notation_of(std::span<const Line> lines, ReadoutFormat format) {
  const bool numbered = counts_up(lines, first_word);
  const auto second_of_two = [&](const Line& line) {
    const Words pair = words_of(line, numbered);
    return pair.size() == 2 ? pair[1] : std::string_view();
  };
  if (counts_up(lines, second_of_two)) {
    throw LineError(0, "the last column numbers the lines; put it first, or leave it out");
  }
  std::size_t digits = 0, bits = 0, decimals = 0, in_pairs = 0, in_triples = 0;
  std::size_t short_words = 0, zero_led = 0, words = 0;
  for (const Line& line : lines) {
    for (const std::string_view word : words_of(line, numbered)) {
      if (!all_digits_below(16, word)) continue;
      ++words;
      digits += word.size();
      if (all_digits_below(2, word)) bits += word.size();
      if (word.size() <= 3 && all_digits_below(10, word)) decimals += word.size();
      if (word.size() == 2) in_pairs += 2;
      if (word.size() == 3) in_triples += 3;
      if (word.size() > 1 && word.size() < 8) ++short_words;
      if (word.size() > 1 && word[0] == '0') ++zero_led;
    }
  }
  const auto most = [&](std::size_t count) { return 10 * count > 9 * digits; };
  if (format == ReadoutFormat::kAuto && most(bits) && !most(in_pairs))
    format = ReadoutFormat::kBits;
  if (format == ReadoutFormat::kAuto && most(decimals) && 20 * in_triples > digits) {
    format = ReadoutFormat::kDecimal;
  }
  if (format == ReadoutFormat::kAuto && digits > kWidestWrap && decimals == digits) {
    throw LineError(0, "these digits could be hex, decimal or bits; say which with --format");
  }
  return {format, 10 * short_words > words && 100 * zero_led < words, numbered};
}

/// The values on a line: bytes, or for bits one value for each bit. Nothing if it is not data.
std::optional<Bytes> values_of(const Words& words, Notation notation) {
  Bytes values;
  for (const std::string_view word : words) {
    if (notation.format == ReadoutFormat::kBits) {
      if (!all_digits_below(2, word) || (notation.unpadded && word.size() > 8)) return {};
      if (notation.unpadded) values.resize(values.size() + 8 - word.size());
      for (const char c : word) values.push_back(c - '0');
    } else if (notation.format == ReadoutFormat::kDecimal) {
      if (word.size() > 3 || !all_digits_below(10, word) || value_of(word, 10) > 255) return {};
      values.push_back(value_of(word, 10));
    } else {
      if (!all_digits_below(16, word) || (word.size() > 1 && word.size() % 2 != 0)) return {};
      for (std::size_t i = 0; i < word.size(); i += 2) {
        values.push_back(value_of(word.substr(i, 2), 16));
      }
    }
  }
  return values;
}

struct Row {
  Line line;
  Bytes values;
};
using Rows = std::span<const Row>;

/// A name and a number, such as "MAC: 24:0A:C4:12:34:56" or "Addr 0x20000000".
bool starts_with_name(const Line& line) {
  const std::string_view word = first_word(line);
  const bool letters =
      std::ranges::all_of(word, [](unsigned char c) { return std::isalpha(c) != 0; });
  return letters && !all_digits_below(16, word) &&
         (word.size() > 2 || without_time(line.text).find(": ") == word.size());
}

/// A line that is not data must not pass for a banner if it is data with a few wrong characters.
bool is_garbled(const Line& line, const Words& words) {
  std::size_t characters = 0;
  std::size_t digits = 0;
  for (const std::string_view word : words) {
    characters += word.size();
    digits += count_hex_digits(word);
  }
  const bool is_date = words[0].find_first_of("-/.") == 4 || words[0].find_first_of("/.") <= 2;
  const bool is_banner =
      (is_date && characters < 32) || (starts_with_name(line) && characters < 64);
  return characters >= 8 && 8 * digits >= 7 * characters && !is_banner;
}

/// Debuggers, hexdump and od print words as numbers, low byte last; xxd prints its pairs in order.
void refuse_words(const Line& line, const Words& words) {
  const bool from_xxd = line.text.find(": ") != std::string_view::npos;
  if (words.size() > 1 && (words[0].size() == 8 || (words[0].size() == 4 && !from_xxd))) {
    throw LineError(line.number,
                    "these words could hold their bytes in either order; dump single bytes, or "
                    "take them in the order written with --format hex");
  }
}

/// The runs of data lines between banners.
std::vector<std::vector<Row>> find_blocks(std::span<const Line> lines, Notation notation) {
  std::vector<std::vector<Row>> blocks(1);
  for (const Line& line : lines) {
    const Words words = words_of(line, notation.numbered);
    if (words.empty()) continue;
    if (std::optional<Bytes> values = values_of(words, notation)) {
      if (notation.numbered && notation.format == ReadoutFormat::kAuto) refuse_words(line, words);
      blocks.back().push_back({line, std::move(*values)});
    } else if (notation.numbered && line.text == "*") {
      throw LineError(line.number,
                      "repeated lines are left out here; give hexdump or od the flag -v");
    } else if (is_garbled(line, words)) {
      throw LineError(line.number,
                      "garbled: a character is wrong or missing; read the memory out again");
    } else if (!blocks.back().empty()) {
      blocks.emplace_back();
    }
  }
  if (blocks.back().empty()) blocks.pop_back();
  return blocks;
}

/// The commonest value of a property of the rows.
template <typename Property>
std::size_t usual(Rows rows, Property property) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[property(row)];
  return std::max_element(counts.rbegin(), counts.rend(),
                          [](auto a, auto b) { return a.second < b.second; })
      ->first;
}

Dump concatenate(Rows rows, Notation notation) {
  Dump dump{.line = rows[0].line.number};
  for (const Row& row : rows) append(dump.bytes, row.values);
  if (notation.format != ReadoutFormat::kBits) return dump;
  if (dump.bytes.size() % 8 != 0) {
    throw LineError(dump.line, "garbled: the " + std::to_string(dump.bytes.size()) +
                                   " bits from here on are not whole bytes");
  }
  Bytes packed(dump.bytes.size() / 8);
  for (std::size_t i = 0; i < dump.bytes.size(); ++i) packed[i / 8] |= dump.bytes[i] << (7 - i % 8);
  return {dump.line, std::move(packed)};
}

/// A lost or doubled byte would shift every later cell, so only the last line may differ in width.
Dump unwrap(Rows rows, Notation notation) {
  const std::size_t width = usual(rows, [](const Row& row) { return row.values.size(); });
  for (const Row& row : rows) {
    if (row.values.size() == width || (&row == &rows.back() && row.values.size() < width)) continue;
    throw LineError(row.line.number, "garbled: the line has " + std::to_string(row.values.size()) +
                                         " values where the others have " + std::to_string(width) +
                                         "; read the memory out again");
  }
  return concatenate(rows, notation);
}

/// Whether most neighbours are readouts of one memory, and so not pieces of one readout.
bool repeat_each_other(const std::vector<Dump>& dumps) {
  std::size_t alike = 0;
  for (std::size_t i = 1; i < dumps.size(); ++i) {
    const Bytes& earlier = dumps[i - 1].bytes;
    const Bytes& later = dumps[i].bytes;
    if (std::min(earlier.size(), later.size()) > kWidestWrap && resemble(earlier, later)) ++alike;
  }
  return alike > 0 && 2 * alike + 1 >= dumps.size();
}

/// Blank lines part the readouts of some files, and are only spacing in others.
std::vector<Dump> split_at_blank_lines(Rows rows, Notation notation) {
  const std::size_t gap = usual(rows, [](const Row& row) { return row.line.gap; });
  std::vector<Rows> paragraphs;
  std::vector<Dump> dumps;
  for (std::size_t start = 0, end = 1; end <= rows.size(); ++end) {
    if (end < rows.size() && static_cast<std::size_t>(rows[end].line.gap) <= gap) continue;
    paragraphs.push_back(rows.subspan(start, end - start));
    dumps.push_back(concatenate(paragraphs.back(), {}));
    start = end;
  }
  if (!repeat_each_other(dumps)) paragraphs = {rows};
  dumps.clear();
  for (const Rows paragraph : paragraphs) dumps.push_back(unwrap(paragraph, notation));
  return dumps;
}

std::vector<Dump> dumps_of(Rows rows, Notation notation, ReadoutFormat asked) {
  const std::size_t width =
      rows[0].values.size() / (notation.format == ReadoutFormat::kBits ? 8 : 1);
  if (asked != ReadoutFormat::kRows && (width <= kWidestWrap || asked == ReadoutFormat::kHex)) {
    return split_at_blank_lines(rows, notation);
  }
  std::vector<Dump> dumps;
  for (const Row& row : rows) dumps.push_back(concatenate({&row, 1}, notation));
  if (asked == ReadoutFormat::kRows || dumps.size() == 1 || repeat_each_other(dumps)) return dumps;
  if (asked != ReadoutFormat::kAuto) return {unwrap(rows, notation)};
  throw LineError(rows[0].line.number,
                  "these long lines could be one readout each (--format rows) or pieces of one "
                  "(--format hex, bits or decimal); say which");
}

}  // namespace

std::vector<Dump> read_digits(std::span<const Line> lines, ReadoutFormat format) {
  const Notation notation = notation_of(lines, format);
  std::vector<Dump> dumps;
  for (const std::vector<Row>& block : find_blocks(lines, notation)) {
    for (Dump& dump : dumps_of(block, notation, format)) dumps.push_back(std::move(dump));
  }
  return dumps;
}

}  // namespace rbc::handshake
