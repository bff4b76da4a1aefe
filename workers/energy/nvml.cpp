#include <dlfcn.h>

#include <utility>

#include "workers/energy/sensor.h"

namespace rbc::energy {
namespace {

// The three calls of nvml.h that are used. Each returns zero for success.
using Device = void*;
using Millijoules = unsigned long long;
using Init = int();
using DeviceByUuid = int(const char*, Device*);
using TotalEnergy = int(Device, Millijoules*);

template <typename Function>
Function* resolve(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

std::vector<Sensor> find_nvml(const std::vector<std::string>& uuids, const std::string& library) {
  // It stays loaded for the life of the process, as the driver does.
  void* loaded = uuids.empty() ? nullptr : dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (loaded == nullptr) return {};
  auto* init = resolve<Init>(loaded, "nvmlInit_v2");
  auto* by_uuid = resolve<DeviceByUuid>(loaded, "nvmlDeviceGetHandleByUUID");
  auto* total = resolve<TotalEnergy>(loaded, "nvmlDeviceGetTotalEnergyConsumption");
  if (init == nullptr || by_uuid == nullptr || total == nullptr || init() != 0) return {};

  std::vector<Sensor> sensors;
  for (const std::string& uuid : uuids) {
    // By UUID, because NVML and CUDA may number the GPUs differently.
    Device device = nullptr;
    Millijoules last = 0;
    if (by_uuid(uuid.c_str(), &device) != 0 || total(device, &last) != 0) continue;
    auto read = [total, device, last]() mutable -> std::optional<double> {
      Millijoules now = 0;
      if (total(device, &now) != 0) return std::nullopt;
      const Millijoules before = std::exchange(last, now);
      // The count starts again when the driver is reloaded.
      return now >= before ? std::optional(1e-3 * static_cast<double>(now - before)) : std::nullopt;
    };
    sensors.push_back({uuid, "nvml", std::move(read)});
  }
  return sensors;
}

}  // namespace rbc::energy
