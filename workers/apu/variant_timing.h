#pragma once

#include <vector>

#include "workers/apu/aes_mix.h"

// Times are nanoseconds for each block: the best of many short runs, taken in turns, so that other
// work on the host neither lengthens them nor favours one. Timing scrambles the blocks.
namespace rbc::apu {

/// Every part in both forms, and the transposition.
CostTable time_parts(AesMix& mix);

/// One time for each path.
std::vector<double> time_paths(AesMix& mix, const std::vector<Path>& paths);

}  // namespace rbc::apu
