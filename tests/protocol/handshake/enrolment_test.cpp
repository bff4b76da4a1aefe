#include "protocol/handshake/enrolment.h"

#include <gtest/gtest.h>

#include <bitset>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>

#include "protocol/handshake/simulated_memory.h"

namespace rbc::handshake {
namespace {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_REFUSED(action, words)                             \
  do {                                                            \
    const std::string message = error_of([&] { action; });        \
    EXPECT_NE(message.find(words), std::string::npos) << message; \
  } while (false)

using Writing = std::function<std::string(int)>;

Writing as(const char* format) {
  return [format](int byte) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), format, byte);
    return std::string(text.data());
  };
}

std::string as_bits(int byte) { return std::bitset<8>(byte).to_string(); }

std::string written(const Bytes& bytes, const Writing& writing, std::size_t per_line,
                    const std::string& line_end = "\n") {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text += writing(bytes[i]) + ((i + 1) % per_line == 0 || i + 1 == bytes.size() ? line_end : "");
  }
  return text;
}

/// Each line starts with the address of its first byte, and the last holds only an address.
std::string numbered(const Bytes& bytes, const char* address, const char* byte,
                     std::size_t per_line, const std::string& line_end = "\n") {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += per_line) {
    const Bytes row(bytes.begin() + at, bytes.begin() + at + per_line);
    text += as(address)(at) + written(row, as(byte), per_line, line_end);
  }
  return text + as(address)(bytes.size()) + "\n";
}

std::string intel_hex(const Bytes& bytes, std::size_t start = 0xff80) {
  std::string text;
  const auto record = [&](int type, std::size_t offset, Bytes fields) {
    fields.insert(fields.begin(),
                  {static_cast<std::uint8_t>(fields.size()), static_cast<std::uint8_t>(offset >> 8),
                   static_cast<std::uint8_t>(offset), static_cast<std::uint8_t>(type)});
    fields.push_back(-std::accumulate(fields.begin(), fields.end(), 0));
    text += ":" + written(fields, as("%02X"), 99, "\r\n");
  };
  for (std::size_t at = 0; at < bytes.size(); at += 16) {
    const std::size_t address = start + at;
    if (at == 0 || address % 65536 == 0)
      record(4, 0, {0x20, static_cast<std::uint8_t>(address >> 16)});
    record(0, address, Bytes(bytes.begin() + at, bytes.begin() + at + 16));
  }
  record(1, 0, {});
  return text;
}

std::string utf16(const std::string& text) {
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

std::vector<Bytes> parsed(const std::string& text, ReadoutFormat format = ReadoutFormat::kAuto) {
  std::vector<Bytes> all;
  for (Readout& readout : parse_readouts(text, "f", format))
    all.push_back(std::move(readout.bytes));
  return all;
}

TEST(Readout, EveryFormGivesTheSameBytes) {
  for (const double bias : {0.0, -0.9}) {
    const Bytes bytes = SimulatedMemory(1, {.bytes = 512, .bias = bias}).power_up();
    const auto unpadded_bits = [](int byte) {
      return as_bits(byte).substr(std::min<std::size_t>(as_bits(byte).find('1'), 7));
    };
    int address = 0;
    const auto addressed = [&](int byte) {
      return (address++ % 16 == 0 ? as("%04x: ")(address - 1) : "") + as("%02x ")(byte);
    };
    const auto like_xxd = [&](int byte) {
      const int column = address++ % 16;
      return (column == 0 ? as("%08x: ")(address - 513) : "") +
             as(column % 2 == 0 ? "%02x" : "%02x ")(byte) +
             (column == 15 ? " a.: 1b ..;,E...." : "");
    };
    const std::map<std::string, std::string> forms = {
        {"binary", std::string(bytes.begin(), bytes.end())},
        {"intel", intel_hex(bytes)},
        {"intel in UTF-16", utf16(intel_hex(bytes))},
        {"unpadded", written(bytes, as("%X"), 1, "\r\n")},
        {"spaced", written(bytes, as("%02X "), 16, "\r\r\r\r\n")},
        {"doubled ends", written(bytes, as("%02x "), 16, "\r\n\r\n")},
        {"old Mac", written(bytes, as("%02x"), 24, "\r")},
        {"one line with a BOM", "\xef\xbb\xbf" + written(bytes, as("%02x"), 512, "")},
        {"C array", "uint8_t sram[] = {\n" + written(bytes, as("0x%02x, "), 12) + "};\n"},
        {"addresses", written(bytes, addressed, 16)},
        {"xxd", written(bytes, like_xxd, 16)},
        {"od", numbered(bytes, "%06x", " %02x", 16)},
        {"hexdump -C", numbered(bytes, "%08x ", " %02x", 16, "  |a.: 1b ..;,E..|.|\n")},
        {"gdb", numbered(bytes, "0x2000%04x:", "\t0x%02x", 8)},
        {"short addresses", numbered(bytes, "%x: ", "%02x ", 16)},
        {"timed addresses", numbered(bytes, "10:11:12.345 -> %04x: ", "%02x ", 16)},
        {"CSV with an index", "index,value\n" + numbered(bytes, "%d,", "%d", 1)},
        {"named numbers", "MAC: 24:0A:C4:12:34:56\nID: 1234ABCD5678\nAddr 0x20000000\n" +
                              written(bytes, as("%02x "), 16)},
        {"timed in seconds", written(bytes, as("10:11:12 %02X"), 1)},
        {"timed in brackets", written(bytes, as("[10:11:12.345] %02X"), 1)},
        {"colons", written(bytes, as("%02x:"), 4)},
        {"timed", written(bytes, as("10:11:12.345 -> %X"), 1)},
        {"coloured", written(bytes, as("\x1b[0;32m%02x \x1b[0m"), 16)},
        {"dated", "2024-01-02 10:11:12\n" + written(bytes, as("%02x "), 16)},
        {"bits", written(bytes, as_bits, 1)},
        {"bits on one line", written(bytes, as_bits, 512)},
        {"unpadded bits", written(bytes, unpadded_bits, 1)},
        {"decimal", written(bytes, as("%d"), 1)},
    };
    for (const auto& [name, text] : forms)
      EXPECT_EQ(parsed(text), std::vector<Bytes>{bytes}) << name;
  }
}

TEST(Readout, ABlankLineAfterAFewBytesIsOnlySpacing) {
  Bytes bytes = SimulatedMemory(1, {.bytes = 512}).power_up();
  bytes[0] = bytes[1] = 0x5a;  // So the two sides of it are alike, as far as both go.
  EXPECT_EQ(parsed(written(bytes, as("%02x"), 1).insert(3, "\n")), std::vector<Bytes>{bytes});
}

TEST(Readout, AFileMayHoldSeveral) {
  SimulatedMemory memory(2, {.bytes = 256});
  const std::vector<Bytes> readouts = {memory.power_up(), memory.power_up(), memory.power_up()};
  std::map<std::string, std::string> forms = {{"csv", "run,time,readout\n"}};
  int run = 0;
  for (const Bytes& bytes : readouts) {
    forms["numbered rows"] += std::to_string(++run) + written(bytes, as(",%02x"), 256);
    forms["numbered csv"] += std::to_string(run) + "," + written(bytes, as("%02x"), 256);
    forms["log"] += std::string("\0\0\xf8", 3) + "SRAM reader v1.2\r\nDump begins\r\n" +
                    written(bytes, as("%02X "), 16, "\r\n") + "Done\r\n";
    forms["csv"] += "7,10:11:12,\"" + written(bytes, as("%02x"), 256, "\"\n");
    forms["rows"] += written(bytes, as("%02x,"), 256);
    forms["labelled rows"] += "Dump: " + written(bytes, as("%02x"), 256);
    forms["paragraphs"] += written(bytes, as("%02x "), 16) + "\n";
    forms["intel"] += intel_hex(bytes);
  }
  for (const auto& [name, text] : forms) EXPECT_EQ(parsed(text), readouts) << name;
  EXPECT_EQ(parse_readouts(forms["csv"], "f")[2].source, "f:4");
}

TEST(Readout, GarbledFilesAreRefusedWithTheirLine) {
  const Bytes bytes = SimulatedMemory(3, {.bytes = 512}).power_up();
  const auto changed = [](std::string text, std::size_t at, std::size_t count, const char* with) {
    return text.replace(at, count, with);
  };
  const std::string spaced = written(bytes, as("%02X "), 16);
  EXPECT_REFUSED(parsed(changed(spaced, 3, 1, "?")), "f:1: garbled");
  EXPECT_REFUSED(parsed(changed(spaced, 49 * 5, 1, "\xf3")), "f:6: garbled");
  EXPECT_REFUSED(parsed(changed(spaced, 49 * 5, 3, "")), "f:6: garbled: the line has 15 values");
  EXPECT_REFUSED(parsed(changed(written(bytes, as("%02X"), 1), 30, 1, "Z")), "f:12: unequal");
  EXPECT_REFUSED(parsed(changed(written(bytes, as_bits, 1), 20, 1, "")), "f:3: garbled");

  EXPECT_REFUSED(parsed(changed(numbered(bytes, "%06x", " %02x", 16), 55, 54, "*")),
                 "f:2: repeated");
  std::string index_last = "value,index\n";
  for (int i = 0; i < 200; ++i) index_last += as("%d,")(bytes[i]) + std::to_string(i) + "\n";
  EXPECT_REFUSED(parsed(index_last), "the last column numbers the lines");

  const std::string intel = intel_hex(bytes);
  EXPECT_REFUSED(parsed(changed(intel, 30, 1, intel[30] == '0' ? "1" : "0")), "f:2: garbled");
  EXPECT_REFUSED(parsed(changed(intel, 17 + 45, 45, "")), "f:3: the records leave a gap");
  EXPECT_REFUSED(parsed(intel.substr(0, 17 + 45 * 4)), "no end record");
  EXPECT_REFUSED(parsed(""), "empty");
  EXPECT_REFUSED(parsed("Hello, world\n"), "no readout found");
  EXPECT_REFUSED(parsed(std::string(kMaxReadoutBytes + 1, '\x81')), "limit of 1 MiB");
}

TEST(Readout, AnAmbiguousFormNeedsAFlag) {
  const Bytes bytes = SimulatedMemory(4, {.bytes = 512}).power_up();
  const std::string wide = written(bytes, as("%02x"), 128);
  EXPECT_REFUSED(parsed(wide), "--format rows");
  EXPECT_EQ(parsed(wide, ReadoutFormat::kHex), std::vector<Bytes>{bytes});
  EXPECT_EQ(parsed(wide, ReadoutFormat::kRows).size(), 4U);

  const std::string words = numbered(Bytes(bytes.begin(), bytes.begin() + 256), "%07x", " %04x", 8);
  EXPECT_REFUSED(parsed(words), "either order");
  EXPECT_EQ(parsed(words, ReadoutFormat::kHex).at(0).size(), 512U);

  const std::string tens = written(Bytes(64, 10), as("%d "), 16);
  EXPECT_REFUSED(parsed(tens), "hex, decimal or bits");
  EXPECT_EQ(parsed(tens, readout_format_named("Decimal")), std::vector<Bytes>{Bytes(64, 10)});
  EXPECT_EQ(parsed(tens, ReadoutFormat::kBinary)[0].size(), tens.size());
}

std::vector<Readout> readouts_of(SimulatedMemory& memory, int count) {
  std::vector<Readout> readouts(count);
  for (int i = 0; i < count; ++i) readouts[i] = {std::to_string(i), memory.power_up()};
  return readouts;
}

TEST(Enrolment, SetsAsideDuplicatesCopiesAndOutliers) {
  SimulatedMemory memory(5, {});
  std::vector<Readout> readouts = readouts_of(memory, 8);
  Random random(1);
  for (std::uint8_t& byte : readouts[0].bytes) byte ^= random() & 0x0f;  // A quarter wrong.
  readouts[3].bytes = readouts[2].bytes;
  readouts[5].bytes = readouts[4].bytes;
  readouts[5].bytes[9] ^= 1;
  const Survey result = survey(readouts, random);
  EXPECT_EQ(result.image.readouts, 5U);
  ASSERT_EQ(result.warnings.size(), 3U);
  EXPECT_EQ(result.warnings[0], "3 is set aside as the same as 2");
  EXPECT_TRUE(result.warnings[1].starts_with("0 is set aside as an outlier"));
  EXPECT_TRUE(result.warnings[2].starts_with("5 is set aside as taken without a power cycle"));
}

TEST(Enrolment, RefusesWithTheCause) {
  SimulatedMemory memory(6, {.bytes = 1024});
  SimulatedMemory other(7, {.bytes = 1024});
  SimulatedMemory tiny(8, {.bytes = 128});
  Random random(2);
  EXPECT_REFUSED(survey({}, random), "too few distinct readouts: 0");
  EXPECT_REFUSED(survey(std::vector(5, readouts_of(memory, 1)[0]), random), "distinct readouts: 1");
  EXPECT_REFUSED(survey(readouts_of(tiny, 5), random), "too few usable cells");
  std::vector<Readout> readouts = readouts_of(memory, 6);
  for (int i = 0; i < 3; ++i) readouts[i].bytes = other.power_up();
  EXPECT_REFUSED(survey(readouts, random), "not of one memory");
  readouts[4].bytes.pop_back();
  EXPECT_REFUSED(survey(readouts, random), "4 has 1023 bytes, 0 has 1024");
}

TEST(Enrolment, TheEstimatePredictsLaterReadouts) {
  for (const int count : {3, 10}) {
    SimulatedMemory memory(9, {});
    Random random(3);
    const Image image = survey(readouts_of(memory, count), random).image;
    validate(image);
    double wrong = 0;
    for (const Readout& later : readouts_of(memory, 10)) {
      for (const StableCell& cell : image.cells) {
        wrong += cell_value(later.bytes, cell.address) != cell.value ? 1 : 0;
      }
    }
    EXPECT_NEAR(wrong / 10 / image.cells.size() / image.error_rate, 1, 0.2) << count;
  }
  EXPECT_NEAR(chance_within(4, 0.005), 0.990183, 1e-6);  // The binomial sum, by Python's math.comb.
}

TEST(Enrolment, LeavesOutBytesThatFirmwareWrote) {
  SimulatedMemory memory(10, {.bytes = 2048});
  std::vector<Readout> readouts = readouts_of(memory, 10);
  Random random(4);
  const Bytes firmware = random.bytes(64);
  for (Readout& readout : readouts) std::ranges::copy(firmware, readout.bytes.end() - 64);
  const Survey result = survey(readouts, random);
  EXPECT_NEAR(result.fixed, 512 + 20, 20);
  for (const StableCell& cell : result.image.cells) ASSERT_LT(cell.address, 8U * (2048 - 64));
}

TEST(Enrolment, AddressesDoNotPredictValues) {
  // 18% ones, but 82% in every second KiB and, against that, in one column of each 32-bit word.
  SimulatedMemory memory(11, {.bias = -0.9});
  std::vector<Readout> readouts = readouts_of(memory, 5);
  for (Readout& readout : readouts) {
    for (std::size_t i = 0; i < readout.bytes.size(); ++i) {
      readout.bytes[i] ^= (i / 1024 % 2 == 1 ? 0xff : 0) ^ (i % 4 == 2 ? 0x10 : 0);
    }
  }
  Random random(5);
  const Image image = survey(readouts, random).image;
  std::map<std::uint32_t, std::vector<bool>> groups;
  for (std::uint32_t i = 0; i < image.cells.size(); ++i) {
    const StableCell& cell = image.cells[i];
    groups[cell.address / 8192 * 32 + cell.address % 32].push_back(cell.value);
    groups[1000 + i / 128].push_back(cell.value);  // Nor does the order of refills.
  }
  // Chi-squared of fair coins. Far too little would mean known counts of ones, which also leak.
  double chi_squared = 0;
  for (const auto& [group, values] : groups) {
    const double excess = 2.0 * std::count(values.begin(), values.end(), true) - values.size();
    chi_squared += excess * excess / values.size();
  }
  EXPECT_NEAR(chi_squared, groups.size(), 4 * std::sqrt(2.0 * groups.size()));
}

}  // namespace
}  // namespace rbc::handshake
