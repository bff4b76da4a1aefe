#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "scheduler/core/messages.h"

namespace rbc::scheduler {

class Alarm;

/// The alarms that are set, earliest first. Equals go in the order in which they were set.
using Agenda = std::multimap<Time, Alarm*>;

/// A moment at which its owner needs attention. It leaves the agenda with its owner.
class Alarm {
 public:
  enum class Kind { kDeadline, kRethink, kPause, kLease, kStall, kProbe };

  Alarm(Agenda& agenda, Kind kind, std::uint64_t owner)
      : agenda_(agenda), kind_(kind), owner_(owner) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { clear(); }

  void set(Time when) {
    clear();
    entry_ = agenda_.emplace(when, this);
  }
  void clear() {
    if (entry_) agenda_.erase(*entry_);
    entry_.reset();
  }

  [[nodiscard]] bool is_set() const { return entry_.has_value(); }
  [[nodiscard]] Kind kind() const { return kind_; }
  /// The id of its request, part, lease or worker.
  [[nodiscard]] std::uint64_t owner() const { return owner_; }

 private:
  Agenda& agenda_;
  Kind kind_;
  std::uint64_t owner_;
  std::optional<Agenda::iterator> entry_;
};

}  // namespace rbc::scheduler
