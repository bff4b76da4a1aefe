#pragma once

#include <chrono>

namespace rbc {

/// Wakes a thread that waits here or polls `descriptor()`. Rings are not counted.
class Doorbell {
 public:
  Doorbell();
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  ~Doorbell();

  /// Safe from any thread and from a signal handler.
  void ring() const;
  /// Returns whether it had rung, and silences it.
  bool answer() const;
  /// Like answer(), but first waits up to `timeout` for a ring.
  bool wait(std::chrono::nanoseconds timeout) const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace rbc
