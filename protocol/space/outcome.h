#pragma once

#include <array>
#include <string_view>

namespace rbc {

/// How a request ended.
enum class Outcome {
  kFound,           ///< Every part has its seed.
  kExhausted,       ///< Every index of some part was searched without a match.
  kDeadlineMissed,  ///< Time ran out first.
  kRejected,        ///< Not admitted.
  kFailed,          ///< Admitted, but it could not be carried through.
  kCancelled,       ///< Its client withdrew it or went away.
};

inline constexpr std::array<std::string_view, 6> kOutcomeNames = {
    "found", "exhausted", "deadline_missed", "rejected", "failed", "cancelled"};

constexpr std::string_view name_of(Outcome outcome) {
  return kOutcomeNames[static_cast<int>(outcome)];
}

}  // namespace rbc
