#pragma once

#include <span>
#include <string>
#include <vector>

#include "workers/backend/backend.h"
#include "workers/kernels/kernel.h"

namespace rbc {

struct KernelChoice {
  Kernel kernel;
  /// Candidates per second on one thread.
  double rate = 0;
};

/// The fastest kernel of `scheme` that finds planted seeds. One that does not is passed over with
/// a warning; if none is left, throws std::runtime_error.
KernelChoice choose_kernel(std::span<const Kernel> kernels, const std::string& scheme,
                           const BackendHooks& hooks);

/// Forces a variant. For each scheme, keeps the kernel named exactly `variant` or, failing that,
/// those named "`variant`-...". Throws std::invalid_argument if that leaves none at all.
std::vector<Kernel> only_variant(std::span<const Kernel> kernels, const std::string& variant);

}  // namespace rbc
