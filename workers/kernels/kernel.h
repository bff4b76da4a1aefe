#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/space/part.h"
#include "protocol/space/range.h"

namespace rbc {

/// A kernel made ready for one part. It is a filter: it passes every seed that gives the response
/// and, rarely, one that does not, so the caller confirms each pass.
class Scanner {
 public:
  virtual ~Scanner() = default;

  /// Tries all of `range` and appends the indices that pass, in any order and none from outside
  /// it. Many threads may scan at once. Callers bound cancel latency by keeping ranges short.
  virtual void scan(Range range, std::vector<Index>& passes) const = 0;
};

/// One implementation of one scheme.
struct Kernel {
  std::string scheme;
  /// The instruction set and technique, such as "avx2" or "avx512-vaes". Unique within a scheme.
  std::string variant;
  /// The part must be valid for the scheme and outlive the scanner.
  std::unique_ptr<Scanner> (*prepare)(const Part& part) = nullptr;
  /// Ranges whose size is a multiple of this waste no lanes.
  Index granularity = 1;
  /// True if a candidate costs less in higher shells.
  bool rate_depends_on_shell = false;
};

/// Every kernel that this CPU can run. A back end picks among those of a scheme by timing them.
const std::vector<Kernel>& cpu_kernels();

}  // namespace rbc
