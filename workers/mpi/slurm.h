#pragma once

#include <chrono>
#include <optional>

namespace rbc::mpi {

/// The time until Slurm ends the job that this process is in. Nothing outside a job or without a
/// limit; and nothing, after a warning, if Slurm does not tell.
std::optional<std::chrono::nanoseconds> slurm_time_left();

}  // namespace rbc::mpi
