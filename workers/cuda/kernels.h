#pragma once

#include "workers/kernels/filters/filter.h"

namespace rbc::cuda {

/// The kernel that `filter` needs, for cudaLaunchKernel. It takes that filter, then Arguments.
const void* kernel_for(const kernels::Filter& filter);

}  // namespace rbc::cuda
