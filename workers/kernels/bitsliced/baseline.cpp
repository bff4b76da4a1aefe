#include "workers/kernels/bitsliced/host_engine.h"

namespace rbc::kernels::bitsliced {

constinit const Engine kBaselineEngine = host_engine<16>("baseline");

}  // namespace rbc::kernels::bitsliced
