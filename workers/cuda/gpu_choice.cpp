#include "workers/cuda/gpu_choice.h"

#include <algorithm>
#include <stdexcept>

#include "support/text.h"

namespace rbc::cuda {
namespace {

bool names(const std::string& entry, const DeviceInfo& gpu) {
  const std::string uuid = lower_case(gpu.uuid);
  return entry == std::to_string(gpu.index) || "gpu-" + entry == uuid ||
         (entry.size() > 4 && uuid.starts_with(entry));
}

std::shared_ptr<Device> gpu_named(const Devices& visible, std::string_view entry) {
  Devices named;
  std::vector<std::string> choices;
  for (const auto& device : visible) {
    if (names(lower_case(entry), device->info())) named.push_back(device);
    choices.push_back(std::to_string(device->info().index) + " or " + device->info().uuid);
  }
  if (named.size() == 1) return named.front();
  throw std::invalid_argument("gpus: " + quote(entry) + " names " +
                              (named.empty() ? "no visible GPU" : "several GPUs") +
                              "; choose from " + join(choices));
}

}  // namespace

Devices choose_gpus(const Devices& visible, std::string_view list) {
  if (trim(list).empty() || lower_case(trim(list)) == "all") return visible;
  Devices chosen;
  for (const std::string_view entry : split(list, ", \t")) {
    const auto device = gpu_named(visible, entry);
    if (std::find(chosen.begin(), chosen.end(), device) != chosen.end()) {
      throw std::invalid_argument("gpus: " + device->info().label() + " is named twice");
    }
    chosen.push_back(device);
  }
  if (chosen.empty()) throw std::invalid_argument("gpus: name at least one, or say \"all\"");
  return chosen;
}

Devices share_of_gpus(const Devices& devices, int index, int count) {
  Devices share;
  for (std::size_t i = index % devices.size(); i < devices.size(); i += count) {
    share.push_back(devices[i]);
  }
  return share;
}

}  // namespace rbc::cuda
