#include <fstream>
#include <iostream>
#include <map>
#include <set>

#include "tests/workers/kernels/emulated/recorded_checks.h"

namespace rbc {
namespace {

/// Checks every kernel that this CPU is offered, and returns their variants.
std::set<std::string> check_kernels(const std::string& path) {
  std::map<std::string, Target> targets;
  std::map<std::string, std::size_t> most_salt;
  std::ifstream file(path);
  for (std::string asked, response, salt, plaintext, iv;
       file >> asked >> response >> salt >> plaintext >> iv;) {
    const auto bytes = [](const std::string& field) { return parse_hex(field.substr(1)); };
    const Target& target = targets[asked] = {asked.substr(0, asked.find('/')), bytes(response),
                                             bytes(salt), bytes(plaintext), bytes(iv)};
    most_salt[target.scheme] = std::max(most_salt[target.scheme], target.salt.size());
  }
  const auto replay = [&](const auto&... asked) {
    const auto found = targets.find(question(asked...));
    if (found == targets.end()) throw std::runtime_error(path + " lacks " + question(asked...));
    return found->second;
  };
  std::set<std::string> variants;
  for (const Kernel& kernel : cpu_kernels()) {
    run_recorded_checks(kernel, replay, most_salt[kernel.scheme]);
    variants.insert(kernel.variant);
  }
  return variants;
}

}  // namespace
}  // namespace rbc

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::cerr
        << "usage: check_kernels TARGETS [+VARIANT-THAT-MUST-RUN | -PREFIX-THAT-MUST-NOT]...\n";
    return 2;
  }
  const std::set<std::string> variants = rbc::check_kernels(argv[1]);
  for (const std::string& variant : variants) std::cout << "passed: " << variant << '\n';
  for (int i = 2; i < argc; ++i) {
    const std::string name = argv[i] + 1;
    const auto has_prefix = [&](const std::string& variant) { return variant.starts_with(name); };
    if (argv[i][0] == '+' && !variants.contains(name))
      throw std::runtime_error(name + " did not run");
    if (argv[i][0] == '-' && std::any_of(variants.begin(), variants.end(), has_prefix)) {
      throw std::runtime_error(name + " was offered to a CPU that lacks it");
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
