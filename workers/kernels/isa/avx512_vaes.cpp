#include "workers/kernels/isa/variant.h"
#include "workers/kernels/lanes/aes.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {

constinit const Variant kAvx512Vaes =
    Variant{"avx512-vaes"}.with<Aes256>(sieve<Aes256, 64, 2, ByAesInstructions>());

}  // namespace rbc::kernels
