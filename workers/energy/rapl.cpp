#include <glob.h>

#include <cstdint>
#include <fstream>
#include <map>
#include <utility>

#include "workers/energy/sensor.h"

namespace rbc::energy {
namespace {

template <typename T>
std::optional<T> read_value(const std::string& path) {
  T value{};
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

bool is_amd(const std::string& root) {
  std::ifstream cpuinfo(root + "/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("vendor_id")) return line.ends_with("AuthenticAMD");
  }
  return false;
}

/// Folders by a name that is equal only for zones that count the same energy.
std::map<std::string, std::string> distinct_zones(const std::string& root) {
  std::map<std::string, std::string> zones;
  std::map<std::string, std::string> platform;
  // The pattern leaves out intel-rapl-mmio, which is a second view of the same packages.
  for (const std::string& folder : matching_paths(root + "/sys/class/powercap/intel-rapl:*")) {
    std::string name = read_value<std::string>(folder + "/name").value_or("");
    if (name == "psys") {
      platform.emplace(name, folder);
    } else if (name == "dram") {  // Unlike core and uncore, it is not part of its package's count.
      const std::string package = folder.substr(0, folder.rfind(':'));
      zones.emplace(read_value<std::string>(package + "/name").value_or("") + "/dram", folder);
    } else if (name.starts_with("package")) {
      // Each die of an AMD package shows the count of the whole package.
      if (is_amd(root)) name = name.substr(0, name.find("-die"));
      zones.emplace(name, folder);
    }
  }
  return zones.empty() ? platform : zones;
}

}  // namespace

std::vector<Sensor> find_rapl(const std::string& root) {
  // Containers on one host have different names but the same boot id.
  const std::string host =
      read_value<std::string>(root + "/proc/sys/kernel/random/boot_id").value_or("") + "/";
  std::vector<Sensor> sensors;
  for (const auto& [name, folder] : distinct_zones(root)) {
    const std::string counter = folder + "/energy_uj";
    const auto first = read_value<std::uint64_t>(counter);
    const auto range = read_value<std::uint64_t>(folder + "/max_energy_range_uj");
    if (!first || !range) continue;
    auto read = [counter, range = *range, last = *first]() mutable -> std::optional<double> {
      const auto now = read_value<std::uint64_t>(counter);
      if (!now || *now > range) return std::nullopt;
      const std::uint64_t before = std::exchange(last, *now);
      return 1e-6 * static_cast<double>(*now >= before ? *now - before : range - before + *now);
    };
    sensors.push_back({host + name, "rapl", std::move(read)});
  }
  return sensors;
}

}  // namespace rbc::energy
