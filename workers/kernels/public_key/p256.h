#pragma once

#include <memory>

#include "workers/kernels/kernel.h"

namespace rbc::kernels::p256 {

class MoveTables;

/// The p256 kernel, which meets in the middle. Its scanners share the process's one set of tables.
Kernel kernel();

/// A scanner on the caller's tables, which must outlive it.
std::unique_ptr<Scanner> prepare(const Part& part, MoveTables& tables);

}  // namespace rbc::kernels::p256
