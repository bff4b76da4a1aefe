#include "workers/kernels/public_key/saber_lanes.h"

namespace rbc::kernels {

constinit const Sieve kSaberBaseline = saber_sieve<16>();

}  // namespace rbc::kernels
