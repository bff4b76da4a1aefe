#include "scheduler/core/roster.h"

#include <algorithm>
#include <cmath>

namespace rbc::scheduler {
namespace {

/// Workers are compared by how soon they would answer shells 0 to 2 of 256 bits.
constexpr Range kSmallLease{2, 0, 32'897};
/// Joules are spent in the large shells.
constexpr int kLargeShell = ShellRates::kShells;
/// Tiers differ by this factor in joules per candidate.
constexpr double kTierStep = 1.25;
constexpr double kUnknownGrade = 10'000;

void take_openings(Skill& skill) {
  const Worker& worker = skill.worker;
  const double own = worker.round_trip.seconds() + skill.cost.seconds(kSmallLease);
  const auto complete = [&](const Opening& opening) {
    return Opening{opening.bar, opening.delay + own, worker.id, &skill};
  };
  skill.listing.prompt = complete(worker.backlog.prompt_opening(worker.horizon()));
  skill.listing.spare = complete(worker.backlog.spare_opening(worker.horizon()));
}

void replace(std::set<Opening>& index, const Opening& from, const Opening& to) {
  if (from.bar == to.bar && from.delay == to.delay) return;
  auto node = index.extract(from);
  node.value() = to;
  index.insert(std::move(node));
}

}  // namespace

double Roster::rate(int shell) const { return empty() ? 1e8 : std::max(rates_.in(shell), 1e-3); }

double Roster::grade_of(const Skill& skill) const {
  if (objective_ == Objective::kLatency) return 0;
  const std::optional<double> watts = skill.cost.watts();
  if (!watts) return kUnknownGrade;
  const double grade = std::log(*watts / skill.cost.rates().in(kLargeShell)) / std::log(kTierStep);
  return std::clamp(grade, -kUnknownGrade, kUnknownGrade);
}

void Roster::count(const Skill& skill, double sign) {
  const ShellRates& rates = skill.listing.rates;
  for (int shell = 0; shell < ShellRates::kShells; ++shell) {
    rates_.values[shell] += sign * rates.values[shell];
  }
  tiers_[skill.listing.grade].rate += sign * rates.in(kLargeShell);
}

void Roster::add(Skill& skill) {
  skill.listing = {.listed = true,
                   .grade = static_cast<int>(std::lround(grade_of(skill))),
                   .rates = skill.cost.rates()};
  take_openings(skill);
  Tier& tier = tiers_[skill.listing.grade];
  tier.prompt.insert(skill.listing.prompt);
  tier.spare.insert(skill.listing.spare);
  count(skill, 1);
  ++size_;
}

void Roster::remove(Skill& skill) {
  if (skill.listing.stale) std::erase(stale_, &skill);
  count(skill, -1);
  Tier& tier = tiers_[skill.listing.grade];
  tier.prompt.erase(skill.listing.prompt);
  tier.spare.erase(skill.listing.spare);
  if (tier.prompt.empty()) tiers_.erase(skill.listing.grade);
  if (--size_ == 0) rates_ = {};  // Drops the rounding errors.
  skill.listing = {};
}

void Roster::on_cost_changed(Skill& skill) {
  if (!skill.listing.listed) return;
  if (std::abs(grade_of(skill) - skill.listing.grade) > 1) {
    remove(skill);
    return add(skill);
  }
  count(skill, -1);
  skill.listing.rates = skill.cost.rates();
  count(skill, 1);
}

void Roster::on_backlog_changed(Skill& skill) {
  if (!skill.listing.listed || skill.listing.stale) return;
  skill.listing.stale = true;
  stale_.push_back(&skill);
}

void Roster::on_demand_changed(double from, double to) {
  demand_ = std::max(0.0, demand_ - from + to);
}

void Roster::catch_up() {
  for (Skill* skill : stale_) {
    Skill::Listing& listing = skill->listing;
    const Opening prompt = listing.prompt;
    const Opening spare = listing.spare;
    take_openings(*skill);
    Tier& tier = tiers_[listing.grade];
    replace(tier.prompt, prompt, listing.prompt);
    replace(tier.spare, spare, listing.spare);
    listing.stale = false;
  }
  stale_.clear();
}

Skill* Roster::most_open(std::set<Opening> Tier::*index, const Skill* except) {
  catch_up();
  const Opening* best = nullptr;
  double wanted = demand_ * rate(kLargeShell);
  for (const auto& [grade, tier] : tiers_) {
    auto first = (tier.*index).begin();
    if (first->skill == except) ++first;
    if (first != (tier.*index).end() && (best == nullptr || first->bar < best->bar)) best = &*first;
    wanted -= tier.rate;
    if (wanted <= 0) break;
  }
  return best == nullptr ? nullptr : best->skill;
}

Skill* Roster::most_prompt(const Skill* except) { return most_open(&Tier::prompt, except); }

Skill* Roster::most_spare() { return most_open(&Tier::spare, nullptr); }

std::vector<Skill*> Roster::everyone() {
  std::vector<Skill*> skills;
  for (const auto& [grade, tier] : tiers_) {
    for (const Opening& opening : tier.prompt) skills.push_back(opening.skill);
  }
  std::ranges::sort(skills, {}, [](const Skill* skill) { return skill->worker.id; });
  return skills;
}

}  // namespace rbc::scheduler
