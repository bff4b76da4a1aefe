#include "workers/kernels/public_key/saber_lanes.h"

namespace rbc::kernels {

constinit const Sieve kSaberAvx2 = saber_sieve<32>();

}  // namespace rbc::kernels
