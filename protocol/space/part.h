#pragma once

#include <string>

#include "protocol/space/search_space.h"
#include "protocol/space/seed.h"

namespace rbc {

/// What a seed must produce: the device's response and the public inputs that it was made with.
/// Inputs that the scheme does not take are empty.
struct Target {
  std::string scheme;
  Bytes response;
  Bytes salt;
  Bytes plaintext;
  Bytes iv;
};

/// One search: a request has one part for each key fragment.
struct Part {
  SearchSpace space;
  Target target;
};

}  // namespace rbc
