#include "workers/kernels/bitsliced/host_engine.h"

namespace rbc::kernels::bitsliced {

constinit const Engine kAvx512Engine = host_engine<64>("avx512");

}  // namespace rbc::kernels::bitsliced
