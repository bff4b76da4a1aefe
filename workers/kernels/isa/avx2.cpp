#include "workers/kernels/isa/variant.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {

constinit const Variant kAvx2 = Variant{"avx2"}
                                    .with<ChaCha20>(sieve<ChaCha20, 32, 2>())
                                    .with<Speck>(sieve<Speck, 32, 3>())
                                    .with<Md5>(sieve<Md5, 32, 4>())
                                    .with<Sha1>(sieve<Sha1, 32, 2>())
                                    .with<Sha256>(sieve<Sha256, 32, 1>())
                                    .with<Sha512>(sieve<Sha512, 32, 1>())
                                    .with<Keccak>(sieve<Keccak, 32, 1>())
                                    .with<TurboShake>(sieve<TurboShake, 32, 1>());

}  // namespace rbc::kernels
