#include "support/doorbell.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace rbc {

Doorbell::Doorbell() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Doorbell::~Doorbell() { close(descriptor_); }

void Doorbell::ring() const { eventfd_write(descriptor_, 1); }

bool Doorbell::answer() const {
  eventfd_t rings = 0;
  return eventfd_read(descriptor_, &rings) == 0;
}

bool Doorbell::wait(std::chrono::nanoseconds timeout) const {
  const auto nanoseconds = std::max<std::int64_t>(0, timeout.count());
  const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  pollfd watched{descriptor_, POLLIN, 0};
  return ppoll(&watched, 1, &limit, nullptr) > 0 && answer();
}

}  // namespace rbc
