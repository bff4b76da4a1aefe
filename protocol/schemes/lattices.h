#pragma once

#include "protocol/space/seed.h"

// The public half of each lattice key generation, in the scheme's standard encoding.
namespace rbc::schemes {

enum class MlDsa { k44, k65, k87 };
enum class Dilithium { k2, k3, k5 };
enum class MlKem { k512, k768, k1024 };
enum class Saber { kLightSaber, kSaber, kFireSaber };

/// FIPS 204, algorithm 6, from the key generation seed xi.
Bytes ml_dsa_public_key(MlDsa set, const Seed& xi);

/// CRYSTALS-Dilithium round 3, version 3.1, from the key generation seed zeta.
Bytes dilithium_public_key(Dilithium set, const Seed& zeta);

/// The encapsulation key of FIPS 203, algorithm 13. It does not depend on the other seed, z.
Bytes ml_kem_public_key(MlKem set, const Seed& d);

/// Saber round 3. The 32 bytes of `matrix_seed` are those that the key ends with.
Bytes saber_public_key(Saber set, const Seed& noise_seed, ByteView matrix_seed);

}  // namespace rbc::schemes
