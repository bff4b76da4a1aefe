#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/handshake/device.h"
#include "protocol/handshake/readout.h"
#include "support/command.h"

// The files that `rbc enroll` and `rbc auth` share. Faults throw std::invalid_argument.
namespace rbc::cli {

/// Declares --format.
void add_format_flag(Command& command, handshake::ReadoutFormat& format);
std::vector<handshake::Readout> read_readouts(const std::string& path,
                                              handshake::ReadoutFormat format);

/// What goes into a device, and the length of the readouts that it was enrolled from.
struct ProvisionFile {
  handshake::Provision provision;
  std::optional<std::uint32_t> memory_bytes;
};

/// devices/NAME.yaml beside a client's settings, with the name escaped as in a URL.
std::string default_provision_path(const std::string& config, const std::string& device);
ProvisionFile read_provision_file(const std::string& path);
std::string to_text(const ProvisionFile& file);

}  // namespace rbc::cli
