#include "protocol/schemes/scheme.h"

#include <algorithm>
#include <random>
#include <stdexcept>

#include "support/text.h"

namespace rbc {
namespace {

void check_size(const Scheme& scheme, const std::string& field, const Bytes& value, Sizes sizes) {
  if (value.size() >= sizes.least && value.size() <= sizes.most) return;
  const std::string name(scheme.name);
  if (sizes.most == 0) throw std::invalid_argument(field + ": " + name + " takes none");
  std::string wanted = std::to_string(sizes.most) + " bytes";
  if (sizes.least != sizes.most) wanted = std::to_string(sizes.least) + " to " + wanted;
  if (value.empty()) {
    throw std::invalid_argument(field + " is missing: " + name + " needs " + wanted);
  }
  throw std::invalid_argument(field + ": " + name + " needs " + wanted + ", not " +
                              std::to_string(value.size()));
}

}  // namespace

std::vector<std::string> scheme_names() {
  std::vector<std::string> names;
  for (const Scheme& scheme : all_schemes()) names.emplace_back(scheme.name);
  return names;
}

const Scheme* find_scheme(std::string_view name) {
  const auto schemes = all_schemes();
  const auto found = std::find_if(schemes.begin(), schemes.end(),
                                  [&](const Scheme& scheme) { return scheme.name == name; });
  return found == schemes.end() ? nullptr : &*found;
}

const Scheme& scheme_named(std::string_view name) {
  if (const Scheme* scheme = find_scheme(lower_case(trim(name)))) return *scheme;
  throw std::invalid_argument("unknown scheme " + quote(name) + "; " +
                              suggest(name, scheme_names()));
}

std::vector<std::string> parse_scheme_list(std::string_view names) {
  std::vector<std::string> schemes;
  for (const std::string_view name : split(names, ", "))
    schemes.emplace_back(scheme_named(name).name);
  return schemes;
}

void validate(const Target& target) {
  const Scheme& scheme = scheme_named(target.scheme);
  check_size(scheme, "response", target.response, scheme.response);
  check_size(scheme, "salt", target.salt, scheme.salt);
  check_size(scheme, "plaintext", target.plaintext, scheme.plaintext);
  check_size(scheme, "iv", target.iv, scheme.iv);
  if (scheme.check_response != nullptr) scheme.check_response(target.response);
}

bool matches(const Seed& seed, const Target& target) {
  return scheme_named(target.scheme).evaluate(seed, target) == target.response;
}

Target plant(std::string_view scheme, const Seed& seed, std::uint64_t variation) {
  const Scheme& row = scheme_named(scheme);
  std::mt19937_64 random(variation);
  const auto draw = [&](Sizes sizes) {
    Bytes bytes(sizes.least);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    return bytes;
  };
  Target target{std::string(row.name), draw(row.response), draw(row.salt), draw(row.plaintext),
                draw(row.iv)};
  target.response = row.evaluate(seed, target);
  if (target.response.empty()) {
    throw std::invalid_argument("seed: it has no " + target.scheme + " response; use another");
  }
  return target;
}

}  // namespace rbc
