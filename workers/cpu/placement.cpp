#include "workers/cpu/placement.h"

#include <hwloc.h>
#include <hwloc/linux.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace rbc {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

hwloc_topology_t topology() {
  static const auto loaded = [] {
    hwloc_topology_t made = nullptr;
    // hwloc honours cpusets by itself, but taskset only with these flags.
    if (hwloc_topology_init(&made) != 0 ||
        hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                           HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING) != 0 ||
        hwloc_topology_load(made) != 0) {
      throw std::runtime_error("hwloc cannot read this machine's topology");
    }
    return made;
  }();
  return loaded;
}

CpuSet members(const Bitmap& set) {
  CpuSet cpus;
  for (int cpu = -1; (cpu = hwloc_bitmap_next(set.get(), cpu)) >= 0;) cpus.push_back(cpu);
  return cpus;
}

/// The quota in one cgroup's folder. "max" and -1 mean none.
std::optional<double> quota_in(const std::string& folder) {
  double allowed = 0;
  double period = 0;
  const bool read = (std::ifstream(folder + "/cpu.max") >> allowed >> period) ||
                    ((std::ifstream(folder + "/cpu.cfs_quota_us") >> allowed) &&
                     (std::ifstream(folder + "/cpu.cfs_period_us") >> period));
  return read && allowed > 0 && period > 0 ? std::optional(allowed / period) : std::nullopt;
}

int default_threads(CpuShare share) {
  int processors = hwloc_get_nbobjs_by_type(topology(), HWLOC_OBJ_PU);
  if (const auto quota = cpu_quota()) {
    processors = std::min(processors, static_cast<int>(std::lround(*quota)));
  }
  return std::max(1, processors / share.count);
}

}  // namespace

std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> tightest;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, with no controllers under v2.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    std::string mount = root + "/sys/fs/cgroup/";
    mount += controllers.empty() ? "" : "cpu";
    while (true) {
      const auto quota = quota_in(mount + path);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      const std::size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.erase(slash);
    }
  }
  return tightest;
}

std::vector<CpuSet> place_threads(int threads, CpuShare share) {
  if (threads == 0) threads = default_threads(share);
  std::vector<hwloc_cpuset_t> sets(static_cast<std::size_t>(threads) * share.count);
  hwloc_obj_t machine = hwloc_get_root_obj(topology());
  if (hwloc_distrib(topology(), &machine, 1, sets.data(), sets.size(), INT_MAX, 0) != 0) {
    throw std::runtime_error("hwloc cannot place the threads");
  }
  std::vector<CpuSet> placed;
  for (int i = 0; i < std::ssize(sets); ++i) {
    const Bitmap set(sets[i], hwloc_bitmap_free);
    if (i / threads != share.index) continue;
    placed.push_back(members(set));
  }
  return placed;
}

CpuSet cpus_near(const std::string& pci_address, const std::string& root) {
  const Bitmap set(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  const std::string path = root + "/sys/bus/pci/devices/" + pci_address + "/local_cpus";
  if (hwloc_linux_read_path_as_cpumask(path.c_str(), set.get()) != 0) return {};
  hwloc_bitmap_and(set.get(), set.get(), hwloc_topology_get_topology_cpuset(topology()));
  return members(set);
}

void bind_this_thread(const CpuSet& cpus) {
  const Bitmap set(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (const unsigned cpu : cpus) hwloc_bitmap_set(set.get(), cpu);
  hwloc_set_cpubind(topology(), set.get(), HWLOC_CPUBIND_THREAD);
}

}  // namespace rbc
