#pragma once

#include <functional>
#include <memory>
#include <span>

#include "workers/backend/backend.h"
#include "workers/mpi/division.h"
#include "workers/mpi/job.h"
#include "workers/mpi/options.h"

namespace rbc::mpi {

/// The ranks of a job as one back end.
class JobBackend : public Backend {
 public:
  /// How a lease of a prepared scheme would be divided if it were started now.
  [[nodiscard]] virtual std::vector<Share> shares(const std::string& scheme,
                                                  std::span<const Range> ranges) const = 0;
};

/// For rank 0, which may have one at a time. It ignores the pace. Throws std::runtime_error, naming
/// the rank, if one of them cannot make its own back end.
std::unique_ptr<JobBackend> make_job_backend(Job& job, Options options, const BackendHooks& hooks);

/// The main() of an MPI program. Rank 0 runs `lead` and returns its exit status. The other ranks
/// serve the back ends that it makes; they read no argument and no file.
int run_job(const std::function<int(Job&)>& lead);

/// The same where rank 0 parses the arguments with `program` and runs `action`. Help needs no MPI.
int run_job(Command& program, int argc, char** argv, const std::function<int(Job&)>& action);

}  // namespace rbc::mpi
