#include "workers/kernels/bitsliced/host_engine.h"

namespace rbc::kernels::bitsliced {

constinit const Engine kAvx2Engine = host_engine<32>("avx2");

}  // namespace rbc::kernels::bitsliced
