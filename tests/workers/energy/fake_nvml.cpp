// Stands in for libnvidia-ml. Each reading of a GPU adds a fixed amount to its count.

#include <array>
#include <string_view>

namespace {

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

struct Gpu {
  std::string_view uuid;
  unsigned long long millijoules;
  unsigned long long step;
};

std::array gpus = {Gpu{"GPU-old", 0, 0}, Gpu{"GPU-b", 900'000, 2'000}, Gpu{"GPU-a", 5, 30'500}};
bool initialised = false;

}  // namespace

extern "C" int nvmlInit_v2() {
  initialised = true;
  return 0;
}

extern "C" int nvmlDeviceGetHandleByUUID(const char* uuid, Gpu** device) {
  for (Gpu& gpu : gpus) {
    if (!initialised || gpu.uuid != uuid) continue;
    *device = &gpu;
    return 0;
  }
  return kNotFound;
}

extern "C" int nvmlDeviceGetTotalEnergyConsumption(Gpu* device, unsigned long long* millijoules) {
  if (device->step == 0) return kNotSupported;
  *millijoules = device->millijoules += device->step;
  return 0;
}
