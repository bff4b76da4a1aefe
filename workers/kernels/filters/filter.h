#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>

#include "protocol/space/part.h"
#include "workers/kernels/filters/aes256.h"
#include "workers/kernels/filters/chacha20.h"
#include "workers/kernels/filters/keccak.h"
#include "workers/kernels/filters/md5.h"
#include "workers/kernels/filters/sha1.h"
#include "workers/kernels/filters/sha2.h"
#include "workers/kernels/filters/speck.h"

namespace rbc::kernels {

/// A filter is plain data, worked out once from a target, with
/// - Word and kBigEndian: how the seed's bytes are read as words;
/// - residue(seed): zero in each lane whose seed gives the response, and by chance in one other
///   lane out of 2^32 or more.
/// A filter with `later_blocks` also has residue<false>(seed), which is compiled for one block and
/// requires that there are none.
using Filter = std::variant<Aes256, ChaCha20, Speck, Md5, Sha1, Sha256, Sha512, Keccak, TurboShake>;

/// The place of F among the alternatives of Filter.
template <class F>
inline constexpr std::size_t kFilterKind = Filter(F{}).index();

struct FilterScheme {
  std::string_view name;
  std::size_t kind;
  Filter (*make)(const Target& target);
};

/// The schemes that have a filter.
std::span<const FilterScheme> filter_schemes();

/// The filter of a valid target. Throws std::invalid_argument if its scheme has none.
Filter make_filter(const Target& target);

}  // namespace rbc::kernels
