#pragma once

#include <vector>

#include "workers/kernels/kernel.h"

namespace rbc::kernels {

/// Adds the lightsaber, saber and firesaber kernels that this CPU can run.
void add_saber_kernels(std::vector<Kernel>& kernels);

}  // namespace rbc::kernels
