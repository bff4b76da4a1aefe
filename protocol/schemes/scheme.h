#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/space/part.h"

namespace rbc {

inline constexpr std::size_t kMaxSaltBytes = 256;

/// The allowed sizes of a field in bytes. The default allows none.
struct Sizes {
  std::size_t least = 0;
  std::size_t most = 0;
};

/// One way of making a response from a seed. This plain evaluation is the judge of every hit.
struct Scheme {
  std::string_view name;
  Sizes response;
  Sizes salt;
  Sizes plaintext;
  Sizes iv;
  /// The response of `seed`, or nothing if it has none. Only the form of `target.response` is read
  /// (its length, and whatever in it does not depend on the seed). Safe from any thread.
  Bytes (*evaluate)(const Seed& seed, const Target& target) = nullptr;
  /// Optional: throws std::invalid_argument if a response of an allowed size is malformed.
  void (*check_response)(ByteView response) = nullptr;
};

std::span<const Scheme> all_schemes();
std::vector<std::string> scheme_names();

/// Null if there is none of exactly this name.
const Scheme* find_scheme(std::string_view name);
/// For a name that a user typed, in any case. Throws std::invalid_argument with a suggestion.
const Scheme& scheme_named(std::string_view name);

/// The same for names apart by commas.
std::vector<std::string> parse_scheme_list(std::string_view names);

/// Throws std::invalid_argument naming the field that does not suit the target's scheme.
void validate(const Target& target);

/// Whether `seed` gives the response of a valid target.
bool matches(const Seed& seed, const Target& target);

/// A target that `seed` matches, with the shortest allowed inputs, drawn from `variation`.
/// Throws std::invalid_argument if the seed has no response (p256: zero and the group order).
Target plant(std::string_view scheme, const Seed& seed, std::uint64_t variation);

}  // namespace rbc
