#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "protocol/space/range.h"
#include "protocol/space/search_space.h"
#include "workers/kernels/kernel.h"
#include "workers/kernels/lanes/flip_table.h"

// The boundary between code for any CPU and code for one instruction set. Only plain data and
// function pointers cross it.
namespace rbc::kernels {

/// Candidates on their way from the walk to a filter.
template <class Word>
struct Batch {
  /// A multiple of every lane count, and small enough to stay in the first-level cache.
  static constexpr int kCapacity = 384;

  alignas(64) Word seeds[FlipTable<Word>::kRows][kCapacity];
  alignas(64) Word residues[kCapacity];
};

/// All that the scans of one part share.
template <class Word>
struct Job {
  Word reference[FlipTable<Word>::kRows];
  const FlipTable<Word>* flips;
  const BinomialColumns* binomials;
  const void* filter;
  /// Writes the residues of at least the first `count` seeds. False if none of them is zero.
  bool (*sift)(const void* filter, Batch<Word>& batch, int count);
};

/// Appends first + i for each i below `count` whose residue is zero.
template <class Word>
void collect_passes(const Word* residues, int count, Index first, std::vector<Index>& passes);

/// One filter compiled for one lane type; sieve() in walk.h makes it.
struct Sieve {
  template <class Word>
  struct Functions {
    void (*walk)(const Job<Word>& job, const Range& range, std::vector<Index>& passes) = nullptr;
    decltype(Job<Word>::sift) sift = nullptr;
  };

  /// Only those of the filter's word are set.
  Functions<std::uint32_t> narrow;
  Functions<std::uint64_t> wide;
  bool big_endian = false;
  /// Candidates tried at once.
  int width = 0;
};

/// `filter` points to the type that the sieve was made for.
std::unique_ptr<Scanner> make_scanner(const Sieve& sieve, const SearchSpace& space,
                                      std::shared_ptr<const void> filter);

}  // namespace rbc::kernels
