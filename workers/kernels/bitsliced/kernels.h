#pragma once

#include <memory>
#include <string>
#include <vector>

#include "workers/kernels/bitsliced/engine.h"
#include "workers/kernels/kernel.h"

namespace rbc::kernels::bitsliced {

/// The engines that this CPU can run, the widest last.
std::vector<const Engine*> runnable_engines();

/// The variant of an engine's kernels, such as "avx2-bitsliced".
std::string kernel_name(const Engine& engine);

/// The kernels of those engines. They are the APU back end's, and also among cpu_kernels().
const std::vector<Kernel>& runnable_kernels();

/// Scans a valid part of aes256, sha1 or sha3-256 on `engine`, which must outlive the scanner.
std::unique_ptr<Scanner> make_scanner(const Engine& engine, const Part& part);

}  // namespace rbc::kernels::bitsliced
