#include "scheduler/core/cost_model.h"

#include <cmath>

namespace rbc::scheduler {
namespace {

constexpr double kSlowest = 1e-3;
constexpr double kFastest = 1e18;
/// A calibration counts as this many seconds of work, and the past as at most that many.
constexpr double kCalibrationEvidence = 0.005;
constexpr double kMostEvidence = 0.15;
/// A lease shorter than this tells of the setup, not of the rate.
constexpr double kTinySeconds = 250e-6;
/// Power sensors update slowly, so watts are averaged over this many seconds.
constexpr double kPowerMemory = 2;

double plausible(double rate) { return rate > 0 ? std::clamp(rate, kSlowest, kFastest) : 1e6; }

}  // namespace

void Delay::observe(double seconds) {
  seconds = std::max(seconds, 0.0);
  const double known = seconds_.value_or(seconds);
  const double believed = std::min(seconds, 4 * known + 0.001);
  seconds_ = known + (believed - known) * (believed < known ? readiness_ : 0.125);
}

CostModel::CostModel(const SchemeRate& calibration)
    : named_shells_(std::min<int>(std::ssize(calibration.shell_rates), ShellRates::kShells)),
      granularity_(std::clamp<Index>(calibration.granularity, 1, Index{1} << 40)) {
  for (int shell = 0; shell < ShellRates::kShells; ++shell) {
    rates_.values[shell] =
        plausible(named_shells_ == 0 ? calibration.rate
                                     : calibration.shell_rates[std::min(shell, named_shells_ - 1)]);
  }
  evidence_.fill(kCalibrationEvidence);
  const double watts = calibration.watts.value_or(0);
  if (watts > 0 && std::isfinite(watts)) watts_ = watts;
}

void CostModel::observe(const Sample& sample) {
  if (sample.busy <= 0) return;
  if (sample.joules && *sample.joules > 0) {
    const double watts = *sample.joules / sample.busy;
    watts_ = std::lerp(watts_.value_or(watts), watts, sample.busy / (sample.busy + kPowerMemory));
  }
  const bool tiny =
      sample.first && sample.last && sample.predicted < std::max(kTinySeconds, setup());
  if (tiny || (sample.first && sample.busy < setup())) {
    setup_.observe(sample.busy - sample.predicted);
  }
  if ((tiny || sample.cut_short) && sample.busy >= sample.predicted) return;
  const double searching = sample.busy - (sample.first ? std::min(setup(), sample.busy / 2) : 0);
  learn_rate(sample.shell, sample.predicted, searching);
}

void CostModel::learn_rate(int shell, double predicted, double busy) {
  const int entry = named_shells_ == 0 ? 0 : std::min(shell, ShellRates::kShells - 1);
  double& evidence = evidence_[entry];
  double& rate = rates_.values[entry];
  rate = plausible(rate * (evidence + predicted) / (evidence + busy));
  evidence = std::min(evidence + busy, kMostEvidence);
  if (named_shells_ == 0) rates_.values.fill(double{rate});
}

double CostModel::seconds(std::span<const Range> ranges) const {
  double total = 0;
  for (const Range& range : ranges) total += seconds(range);
  return total;
}

Index CostModel::candidates_in(double seconds, int shell) const {
  const auto count = static_cast<Index>(std::clamp(seconds * rates_.in(shell), 0.0, 0x1p63));
  return count - count % granularity_;
}

SchemeRate CostModel::summary(const std::string& scheme) const {
  return {.scheme = scheme,
          .rate = rates_.in(std::max(named_shells_ - 1, 0)),
          .shell_rates = {rates_.values.begin(), rates_.values.begin() + named_shells_},
          .granularity = granularity_,
          .watts = watts_};
}

}  // namespace rbc::scheduler
