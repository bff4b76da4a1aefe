#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rbc {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string join(std::span<const std::string> words, std::string_view separator = ", ");

bool is_utf8(std::string_view text);

/// Makes untrusted text safe for a terminal or a log line: control characters and invalid UTF-8
/// become \xNN.
std::string printable(std::string_view text);

/// A user's word for an error message: printable, in quotes, and withheld if it is so long that
/// it might be a misplaced secret.
std::string quote(std::string_view word);

/// The way out of an unknown name: `did you mean "threads"?`, or else the list of choices.
std::string suggest(std::string_view word, std::span<const std::string> choices);

}  // namespace rbc
