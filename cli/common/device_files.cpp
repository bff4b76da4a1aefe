#include "cli/common/device_files.h"

#include <cctype>

#include "config/yaml.h"
#include "protocol/handshake/encoding.h"
#include "protocol/space/hex.h"
#include "protocol/wire/keys.h"
#include "support/files.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace rbc::cli {

void add_format_flag(Command& command, handshake::ReadoutFormat& format) {
  command.option(
      "--format", "FORMAT",
      "binary, intel-hex, hex, rows (one readout on each line), bits or decimal (default: auto)",
      [&format](const std::string& text) { format = handshake::readout_format_named(text); });
}

std::vector<handshake::Readout> read_readouts(const std::string& path,
                                              handshake::ReadoutFormat format) {
  return handshake::parse_readouts(read_file(path, handshake::kMaxReadoutFileBytes),
                                   printable(path), format);
}

std::string default_provision_path(const std::string& config, const std::string& device) {
  std::string name;
  for (const std::uint8_t byte : handshake::bytes_of(device)) {
    if (std::isalnum(byte) != 0 || byte == '-' || byte == '_' || (byte == '.' && !name.empty())) {
      name.push_back(static_cast<char>(byte));
    } else {
      name += "%" + to_hex({&byte, 1});
    }
  }
  return path_beside(config, "devices/" + name + ".yaml");
}

ProvisionFile read_provision_file(const std::string& path) {
  const config::Section section =
      config::load(path).section({"device", "service_key", "padding_secret", "memory_bytes"});
  const wire::Key service_key = section.at("service_key").parse(wire::parse_key);
  ProvisionFile file{{section.at("device").text(), Bytes(service_key.begin(), service_key.end())}};
  if (const auto value = section.find("padding_secret")) {
    file.provision.padding_secret = handshake::Secret(ByteView(value->parse(wire::parse_key)));
  }
  if (const auto value = section.find("memory_bytes")) {
    file.memory_bytes = value->integer(1, handshake::kMaxReadoutBytes);
  }
  return file;
}

std::string to_text(const ProvisionFile& file) {
  const handshake::Provision& provision = file.provision;
  std::string text = "# What goes into the device. Only fragments need the padding secret.\n";
  text += "device: " + Json(provision.device).text() + "\n";
  text += "service_key: \"" + to_hex(provision.service_key) + "\"\n";
  text += "padding_secret: \"" + to_hex(provision.padding_secret.view()) + "\"\n";
  if (file.memory_bytes) text += "memory_bytes: " + std::to_string(*file.memory_bytes) + "\n";
  return text;
}

}  // namespace rbc::cli
