#include <dlfcn.h>

#include <iostream>
#include <string_view>

#include "support/command.h"
#include "tests/workers/cuda/check/gpu_check.h"
#include "workers/cuda/gpu_choice.h"

namespace {

constexpr std::string_view kUsage =
    "Usage: rbc-gpu-check [GPUS]\n"
    "Verifies and times the CUDA kernels. GPUS is indices or UUIDs, such as 0,2 (default: all).\n";

/// Calls a function of NVML, which comes with the driver. False if it is missing or fails.
template <class... Parameters>
bool call_nvml(const char* name, Parameters... parameters) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Parameters...)>(function)(parameters...) == 0;
}

std::optional<double> nvml_joules(const std::string& uuid) {
  static const bool ready = call_nvml("nvmlInit_v2");
  void* gpu = nullptr;
  unsigned long long millijoules = 0;
  if (!ready || !call_nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu) ||
      !call_nvml("nvmlDeviceGetTotalEnergyConsumption", gpu, &millijoules)) {
    return std::nullopt;
  }
  return static_cast<double>(millijoules) / 1000;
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
    rbc::cuda::check_gpus(devices, {.joules = nvml_joules}, std::cout);
  } catch (const std::exception& error) {
    std::cout << "\nFAILED: " << error.what() << "\n";
    return rbc::kExitNegative;
  }
  std::cout << "\nPassed.\n";
  return rbc::kExitSuccess;
}
