#pragma once

#include <cstdint>

namespace rbc {

// A daemon counts ids up from a random epoch, so none from before a restart is mistaken for new.
// Zero is never a valid id.
enum class RequestId : std::uint64_t {};
enum class PartId : std::uint64_t {};
enum class LeaseId : std::uint64_t {};
enum class WorkerId : std::uint64_t {};

template <typename Id>
constexpr std::uint64_t to_number(Id id) {
  return static_cast<std::uint64_t>(id);
}

}  // namespace rbc
