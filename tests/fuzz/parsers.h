#pragma once

#include <string>

namespace rbc {

/// Gives `input` to the parser that a folder of tests/fuzz/corpus is named after, and returns
/// whether it was accepted. A parser may refuse only by throwing std::invalid_argument.
bool try_parser(const std::string& name, const std::string& input);

}  // namespace rbc
