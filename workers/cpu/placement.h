#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rbc {

/// The processors, by the operating system's numbers, that one thread may run on.
using CpuSet = std::vector<unsigned>;

/// Which of several processes this is, where they divide the same processors among them.
struct CpuShare {
  int index = 0;
  int count = 1;
};

/// One set for each search thread, within the cpuset and the affinity of this process. Threads are
/// spread over packages and cores first, and each gets all that is not another's, so that two
/// small workers on one host do not crowd onto its first core.
/// With `threads` 0: one thread for each processor of the share, but no more than the CPU quota.
std::vector<CpuSet> place_threads(int threads, CpuShare share = {});

/// The processors that this process may use and that are near a PCI device, such as "0000:3b:00.0".
/// Empty if there is none or the system does not say. `root` stands for "/".
CpuSet cpus_near(const std::string& pci_address, const std::string& root = "");

/// Binds the calling thread. It stays unbound if the system refuses.
void bind_this_thread(const CpuSet& cpus);

/// The tightest CPU quota, in processors, of this process's cgroup and its ancestors (v1 or v2).
/// `root` stands for "/".
std::optional<double> cpu_quota(const std::string& root = "");

}  // namespace rbc
