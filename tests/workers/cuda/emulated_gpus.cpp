#include "tests/workers/cuda/test_device.h"

namespace rbc::cuda {

// Linked in place of the real one, into copies of the programs that only the tests use.
Devices visible_gpus() {
  return {std::make_shared<TestDevice>(0, 1), std::make_shared<TestDevice>(1, 2),
          std::make_shared<TestDevice>(2, 1, std::chrono::milliseconds(1))};
}

}  // namespace rbc::cuda
