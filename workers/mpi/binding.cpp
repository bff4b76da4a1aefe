#include "workers/mpi/binding.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/text.h"

namespace rbc::mpi {
namespace {

/// Room for 8192 processors, the most that Linux supports.
using Mask = std::array<cpu_set_t, 8>;

/// mpirun passes its options to the ranks as environment variables.
std::string open_mpi_setting(const std::string& name) {
  const char* value = std::getenv(("OMPI_MCA_" + name).c_str());
  return value == nullptr ? "" : lower_case(value);
}

bool user_chose_binding() {
  const auto given = [](const char* name) { return !open_mpi_setting(name).empty(); };
  constexpr std::array kChoices = {"hwloc_base_binding_policy", "hwloc_base_cpu_list",
                                   "hwloc_base_cpu_set",        "hwloc_base_bind_to_core",
                                   "hwloc_base_bind_to_socket", "rmaps_base_cpus_per_rank",
                                   "rmaps_rank_file_path",      "orte_rankfile"};
  return std::ranges::any_of(kChoices, given) ||
         open_mpi_setting("rmaps_base_mapping_policy").find("pe=") != std::string::npos;
}

}  // namespace

CpuSet allowed_processors() {
  Mask mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  CpuSet cpus;
  for (unsigned cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void lift_default_binding() {
  if (open_mpi_setting("orte_bound_at_launch") != "1" || user_chose_binding()) return;
  Mask mask{};
  if (sched_getaffinity(getppid(), sizeof mask, mask.data()) != 0) return;
  sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace rbc::mpi
