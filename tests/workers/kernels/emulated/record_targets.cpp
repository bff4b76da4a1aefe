#include <fstream>
#include <iostream>
#include <set>

#include "tests/workers/kernels/emulated/recorded_checks.h"
#include "tests/workers/kernels/plain_oracle.h"

int main(int argc, char** argv) {
  using namespace rbc;
  if (argc != 2) {
    std::cerr << "usage: record_targets FILE\n";
    return 2;
  }
  std::ofstream file(argv[1]);
  const auto record = [&](const std::string& scheme, const Seed& seed, std::size_t salt_bytes,
                          std::uint64_t variation) {
    Target target = plain_oracle(scheme, seed, salt_bytes, variation);
    file << question(scheme, seed, salt_bytes, variation);
    for (const Bytes* field : {&target.response, &target.salt, &target.plaintext, &target.iv}) {
      file << " x" << to_hex(*field);
    }
    file << '\n';
    return target;
  };
  std::set<std::string> recorded;
  for (const Kernel& kernel : cpu_kernels()) {
    if (recorded.insert(kernel.scheme).second) {
      run_recorded_checks(kernel, record, scheme_named(kernel.scheme).salt.most);
    }
  }
  file.close();
  return file ? 0 : 1;
}
