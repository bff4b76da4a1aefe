#pragma once

#include <memory>
#include <string>
#include <vector>

#include "workers/backend/backend.h"
#include "workers/cpu/placement.h"
#include "workers/kernels/kernel.h"

namespace rbc {

/// A back end that runs the fastest of `kernels` for each scheme on one thread per entry of
/// `threads`. With cpu_kernels() it is the CPU back end.
std::unique_ptr<Backend> make_thread_backend(std::string name, std::vector<Kernel> kernels,
                                             const std::vector<CpuSet>& threads,
                                             BackendHooks hooks);

}  // namespace rbc
