#include <stdexcept>

#include "workers/cuda/device.h"

namespace rbc::cuda {

Devices visible_gpus() {
  throw std::runtime_error(
      "the cuda back end was left out of this build; put nvcc of CUDA 12 or later on the PATH and "
      "build again, or use --backend cpu");
}

}  // namespace rbc::cuda
