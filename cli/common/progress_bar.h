#pragma once

#include <chrono>
#include <string>

namespace rbc::cli {

/// One line on standard error, if that is a terminal. Quick work never shows it.
class ProgressBar {
 public:
  static constexpr std::chrono::milliseconds kInterval{100};

  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// True at most once per kInterval, and never without a terminal.
  bool due();
  /// "[=====>    ] 42%  3.78G of 8.99G `what`"
  void show(double done, double total, const std::string& what);
  /// Call before printing anything else.
  void clear();

 private:
  bool terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace rbc::cli
