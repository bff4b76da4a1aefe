#include "workers/kernels/isa/variant.h"
#include "workers/kernels/lanes/aes.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {

constinit const Variant kAvx2Vaes =
    Variant{"avx2-vaes"}.with<Aes256>(sieve<Aes256, 32, 3, ByAesInstructions>());

}  // namespace rbc::kernels
