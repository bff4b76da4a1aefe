#include <iostream>
#include <string_view>

#include "support/command.h"
#include "tests/workers/cuda/check/gpu_check.h"
#include "workers/cuda/gpu_choice.h"

namespace {

constexpr std::string_view kUsage =
    "Usage: rbc-gpu-check [GPUS]\n"
    "Verifies and times the CUDA kernels. GPUS is indices or UUIDs, such as 0,2 (default: all).\n";

std::vector<rbc::energy::Sensor> sensors_of(const rbc::cuda::Devices& devices) {
  std::vector<std::string> uuids;
  for (const auto& device : devices) uuids.push_back(device->info().uuid);
  return rbc::energy::find_nvml(uuids);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view gpus = argc > 1 ? argv[1] : "";
  if (gpus == "-h" || gpus == "--help") {
    std::cout << kUsage;
    return rbc::kExitSuccess;
  }
  if (argc > 2 || gpus.starts_with('-')) {
    std::cerr << kUsage;
    return rbc::kExitError;
  }
  rbc::cuda::Devices devices;
  try {
    devices = rbc::cuda::choose_gpus(rbc::cuda::visible_gpus(), gpus);
  } catch (const std::exception& error) {
    std::cerr << "rbc-gpu-check: " << error.what() << "\n";
    return rbc::kExitError;
  }
  try {
    rbc::cuda::check_gpus(devices, {.sensors = sensors_of(devices)}, std::cout);
  } catch (const std::exception& error) {
    std::cout << "\nFAILED: " << error.what() << "\n";
    return rbc::kExitNegative;
  }
  std::cout << "\nPassed.\n";
  return rbc::kExitSuccess;
}
