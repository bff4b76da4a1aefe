#pragma once

#include "workers/cpu/placement.h"

namespace rbc::mpi {

/// The processors that the calling thread may run on.
CpuSet allowed_processors();

/// Unless told how to bind, Open MPI confines each rank to one core or one package, which suits a
/// rank of one thread only. This gives such a rank the processors of its launcher, for hwloc to
/// divide. A binding that the user asked for stays. Call it before any thread is started.
void lift_default_binding();

}  // namespace rbc::mpi
