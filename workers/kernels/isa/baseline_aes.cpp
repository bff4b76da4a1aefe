#include "workers/kernels/isa/variant.h"
#include "workers/kernels/lanes/aes.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {

#ifdef __aarch64__
constexpr std::string_view kName = "baseline-aes";
#else
constexpr std::string_view kName = "baseline-aesni";
#endif

constinit const Variant kBaselineAes =
    Variant{kName}.with<Aes256>(sieve<Aes256, 16, 2, ByAesInstructions>());

}  // namespace rbc::kernels
