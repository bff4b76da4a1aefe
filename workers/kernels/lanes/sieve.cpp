#include "workers/kernels/lanes/sieve.h"

#include <cassert>
#include <cstring>
#include <utility>

namespace rbc::kernels {
namespace {

template <class Word>
class SieveScanner final : public Scanner {
 public:
  SieveScanner(Sieve::Functions<Word> functions, bool big_endian, const SearchSpace& space,
               std::shared_ptr<const void> filter)
      : walk_(functions.walk),
        bits_(space.bits()),
        filter_(std::move(filter)),
        flips_(flip_table<Word>(space, big_endian)),
        job_{.flips = flips_.get(),
             .binomials = &binomial_columns(),
             .filter = filter_.get(),
             .sift = functions.sift} {
    for (std::size_t i = 0; i < kSeedBytes; ++i) {
      const std::size_t place = (big_endian ? ~i : i) % sizeof(Word);
      job_.reference[i / sizeof(Word)] |= Word{space.reference().bytes[i]} << (8 * place);
    }
  }

  ~SieveScanner() override { explicit_bzero(job_.reference, sizeof job_.reference); }

  void scan(Range range, std::vector<Index>& passes) const override {
    if (range.empty()) return;
    assert(range.shell >= 0 && range.shell <= bits_ &&
           range.end <= job_.binomials->choosing[range.shell][bits_]);
    walk_(job_, range, passes);
  }

 private:
  decltype(Sieve::Functions<Word>::walk) walk_;
  int bits_;
  std::shared_ptr<const void> filter_;
  std::shared_ptr<const FlipTable<Word>> flips_;
  Job<Word> job_;
};

}  // namespace

template <class Word>
void collect_passes(const Word* residues, int count, Index first, std::vector<Index>& passes) {
  for (int i = 0; i < count; ++i) {
    if (residues[i] == 0) passes.push_back(first + i);
  }
}

template void collect_passes(const std::uint32_t*, int, Index, std::vector<Index>&);
template void collect_passes(const std::uint64_t*, int, Index, std::vector<Index>&);

std::unique_ptr<Scanner> make_scanner(const Sieve& sieve, const SearchSpace& space,
                                      std::shared_ptr<const void> filter) {
  if (sieve.narrow.walk != nullptr) {
    return std::make_unique<SieveScanner<std::uint32_t>>(sieve.narrow, sieve.big_endian, space,
                                                         std::move(filter));
  }
  return std::make_unique<SieveScanner<std::uint64_t>>(sieve.wide, sieve.big_endian, space,
                                                       std::move(filter));
}

}  // namespace rbc::kernels
