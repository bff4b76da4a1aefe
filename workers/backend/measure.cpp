#include "workers/backend/measure.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "support/units.h"

namespace rbc {
namespace {

using namespace std::chrono_literals;

double per_second(Index candidates, std::chrono::nanoseconds time) {
  return static_cast<double>(candidates) / to_seconds(std::max(time, 1ns));
}

}  // namespace

double LeaseTotals::busy_rate() const { return per_second(candidates, busy); }
double LeaseTotals::rate() const { return per_second(candidates, elapsed); }

LeaseTotals run_lease(Backend& backend, const Doorbell& doorbell, Lease lease) {
  const auto began = std::chrono::steady_clock::now();
  const LeaseId id = lease.id;
  backend.start(std::move(lease));
  LeaseTotals totals;
  for (bool ended = false; !ended;) {
    doorbell.wait(50ms);
    for (const LeaseReport& report : backend.collect()) {
      if (report.lease != id) continue;
      for (const Range& range : report.done) totals.candidates += range.size();
      totals.hits.insert(totals.hits.end(), report.hits.begin(), report.hits.end());
      totals.busy += report.busy;
      ended = report.ended;
    }
  }
  totals.elapsed = std::chrono::steady_clock::now() - began;
  return totals;
}

LeaseTotals measure(Backend& backend, const Doorbell& doorbell, const Target& target,
                    std::chrono::nanoseconds duration, int shell) {
  // A daemon's ids start far above these.
  static std::atomic<std::uint64_t> ids{0};
  Seed reference;
  reference.bytes.fill(0xa7);
  const auto part = std::make_shared<const Part>(Part{SearchSpace(reference), target});
  const PartId part_id{++ids};
  const Index whole = part->space.shell(shell).end;
  LeaseTotals totals;
  for (double size = 256;;) {
    // The top of a shell is typical of it; the bottom has only short runs.
    const auto count = static_cast<Index>(std::min(size, static_cast<double>(whole)));
    totals = run_lease(backend, doorbell,
                       {LeaseId{++ids}, part_id, part, {{shell, whole - count, whole}}, 0, true});
    const double growth = to_seconds(duration) / to_seconds(std::max(totals.busy, 1ns));
    if (growth < 1.5 || count == whole) break;
    size *= std::min(growth, 16.0);
  }
  backend.release(part_id);
  return totals;
}

}  // namespace rbc
