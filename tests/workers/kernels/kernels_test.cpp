#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <thread>

#include "tests/workers/kernels/plain_oracle.h"
#include "tests/workers/kernels/range_checks.h"

namespace rbc {
namespace {

class EveryKernel : public testing::TestWithParam<Kernel> {};

TEST_P(EveryKernel, FindsExactlyThePlantedSeed) {
  RangeChecks checks(GetParam(), plain_oracle);
  EXPECT_NO_THROW(checks.all());
  if (const std::size_t most = scheme_named(GetParam().scheme).salt.most; most > 0) {
    EXPECT_NO_THROW(checks.salts(most));
  }
}

std::string test_name(const testing::TestParamInfo<Kernel>& info) {
  std::string name = info.param.scheme + "_" + info.param.variant;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Cpu, EveryKernel, testing::ValuesIn(cpu_kernels()), test_name);

}  // namespace
}  // namespace rbc
