#pragma once

#include <chrono>
#include <string>

namespace rbc::cli {

/// `rbc bench --variants`: what it prints. `kernel` names an instruction set, or is empty for the
/// widest that this CPU has. The parts are timed for `time`, and so are the paths.
std::string bench_variants(const std::string& kernel, std::chrono::nanoseconds time, bool json);

}  // namespace rbc::cli
