#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "scheduler/core/messages.h"

namespace rbc::scheduler {

/// Candidates per second in each shell.
struct ShellRates {
  /// The last of them serves for all higher shells.
  static constexpr int kShells = 12;

  [[nodiscard]] double in(int shell) const { return values[std::min(shell, kShells - 1)]; }

  std::array<double, kShells> values{};
};

/// A delay in seconds, measured on machines where noise only ever adds time: it believes a shorter
/// sample readily, and a longer one as it is repeated.
class Delay {
 public:
  /// A shorter sample moves it this share of the way.
  explicit Delay(double readiness) : readiness_(readiness) {}

  void observe(double seconds);
  [[nodiscard]] double seconds() const { return seconds_.value_or(0); }

 private:
  double readiness_;
  std::optional<double> seconds_;
};

/// What one scheme costs on one worker: time = setup + candidates / rate, at some watts.
class CostModel {
 public:
  /// Work that one report vouches for.
  struct Sample {
    int shell = 0;
    /// What seconds() gave for it, and what it took.
    double predicted = 0;
    double busy = 0;
    std::optional<double> joules;
    /// It is the first of its lease, so it includes the setup.
    bool first = false;
    bool last = false;
    /// The worker stopped at a hit, perhaps with more done than it could report.
    bool cut_short = false;
  };

  /// Any calibration is accepted; an absurd one is replaced and then learned.
  explicit CostModel(const SchemeRate& calibration);

  void observe(const Sample& sample);

  [[nodiscard]] const ShellRates& rates() const { return rates_; }
  [[nodiscard]] double seconds(const Range& range) const {
    return static_cast<double>(range.size()) / rates_.in(range.shell);
  }
  [[nodiscard]] double seconds(std::span<const Range> ranges) const;
  /// The whole batches that fit in a time, which may be none.
  [[nodiscard]] Index candidates_in(double seconds, int shell) const;

  [[nodiscard]] double setup() const { return setup_.seconds(); }
  [[nodiscard]] Index granularity() const { return granularity_; }
  [[nodiscard]] std::optional<double> watts() const { return watts_; }
  /// What has been learned, in the form of a calibration.
  [[nodiscard]] SchemeRate summary(const std::string& scheme) const;

 private:
  void learn_rate(int shell, double predicted, double busy);

  ShellRates rates_;
  /// Seconds of work behind each rate.
  std::array<double, ShellRates::kShells> evidence_{};
  /// How many shells the calibration named; none if the rate is the same in all.
  int named_shells_;
  Index granularity_;
  Delay setup_{1};
  std::optional<double> watts_;
};

}  // namespace rbc::scheduler
