#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "daemon/authority/store.h"
#include "daemon/authority/work_queue.h"

namespace rbc::authority {

/// Why something was not done.
struct Failure {
  std::string reason;

  static Failure busy();
};

/// The one thread that changes the store. Changes that wait together share one sync of the disk.
class Writer {
 public:
  struct Change {
    /// If it throws, none of it is kept.
    std::function<void(Store&)> apply;
    /// Called once: with nothing when the change is on disk.
    std::function<void(const std::optional<Failure>&)> done;
    /// It runs outside any transaction.
    bool alone = false;
  };

  Writer(const std::string& path, const Keyring& keyring);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { finish(); }

  /// Safe from any thread. A change that finds too many waiting fails at once.
  void post(Change change);
  /// Completes what was posted, and refuses more.
  void finish();

 private:
  void run();
  void commit(std::span<Change> changes);

  Store store_;
  WorkQueue<Change> changes_;
  bool failing_ = false;
  std::thread thread_;
};

}  // namespace rbc::authority
