#include "workers/kernels/public_key/saber_lanes.h"

namespace rbc::kernels {

constinit const Sieve kSaberAvx512 = saber_sieve<64>();

}  // namespace rbc::kernels
