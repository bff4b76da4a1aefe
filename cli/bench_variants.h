#pragma once

#include <string>

namespace rbc::cli {

/// `rbc bench --variants`: what it prints. `kernel` names an instruction set, or is empty for the
/// widest that this CPU has.
std::string bench_variants(const std::string& kernel, bool json);

}  // namespace rbc::cli
