#pragma once

#include <memory>
#include <vector>

#include "workers/kernels/bitsliced/engine.h"
#include "workers/kernels/kernel.h"

namespace rbc::kernels::bitsliced {

/// The engines that this CPU can run, the widest last.
std::vector<const Engine*> runnable_engines();

/// Their kernels, named "avx2-bitsliced" and so on. These are the APU back end's, and also among
/// cpu_kernels().
const std::vector<Kernel>& runnable_kernels();

/// Scans a valid part of aes256, sha1 or sha3-256 on `engine`, which must outlive the scanner.
std::unique_ptr<Scanner> make_scanner(const Engine& engine, const Part& part);

}  // namespace rbc::kernels::bitsliced
