#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

// The bound that a kernel's instruction count sets, measured without performance counters, which
// virtual machines seldom have. Everything here gives zero on other CPUs than x86-64.
namespace rbc::bench {

/// The vector instructions, apart from moves and broadcasts, that `work` executes.
std::uint64_t count_vector_operations(const std::function<void()>& work);

/// Executes independent additions on the registers of a kernel variant, for some tens of
/// microseconds, and says how many.
std::uint64_t run_vector_additions(std::string_view variant);

}  // namespace rbc::bench
