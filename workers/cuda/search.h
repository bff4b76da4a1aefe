#pragma once

#include <type_traits>
#include <variant>

#include "workers/cuda/cursor.h"
#include "workers/kernels/filters/filter.h"

// The kernel. nvcc compiles it in kernels.cu, and the tests run the same text on the CPU.
namespace rbc::cuda {

/// A block's shared memory.
template <class F>
struct Shared {
  FlipPrefixes flips;
};

template <>
struct Shared<kernels::Aes256> {
  FlipPrefixes flips;
  /// A copy of the table in each bank: a lane reads only its own, so no look-up waits for another.
  std::uint32_t aes[256][kWarpThreads];
};

/// How one lane reads its copy of the AES table.
struct AesLookup {
  static constexpr unsigned kEntryBytes = sizeof(Shared<kernels::Aes256>::aes[0]);

  template <int N>
  RBC_INLINE std::uint32_t operator()(std::uint32_t word, kernels::Step<N> /*byte*/) const {
#ifdef __CUDA_ARCH__
    // A dot product picks the byte, scales it and adds the base, all in one instruction.
    const auto base = static_cast<unsigned>(__cvta_generic_to_shared(first_entry));
    const void* place = __cvta_shared_to_generic(__dp4a(word, kEntryBytes << (8 * N), base));
    const std::uint32_t entry = *static_cast<const std::uint32_t*>(place);
    return N == 0 ? entry : __funnelshift_l(entry, entry, 8 * N);
#else
    return kernels::rotl<8 * N>(first_entry[(word >> (8 * N) & 0xff) * kEntryBytes / sizeof word]);
#endif
  }

  const std::uint32_t* first_entry;
};

template <class F>
inline constexpr bool kCanChain = requires(F filter) {
  filter.later_blocks;
};

/// The search with filter F. Long salts have a kernel of their own, Chained, so that the usual one
/// has no branch and needs fewer registers.
///
/// A Thread has `block`, `index` and `block_threads`, barrier(), and an atomic add(counter, n) that
/// returns the old value.
template <class F, bool Chained>
struct Search {
  using Filter = F;
  static constexpr bool kAes = std::is_same_v<F, kernels::Aes256>;

  template <class Thread>
  static RBC_INLINE void run(const F& filter, const Arguments& arguments, Shared<F>& shared,
                             const Thread& thread) {
    fill(shared, arguments, thread);
    thread.barrier();

    const Offset first =
        (thread.block * thread.block_threads + thread.index) * arguments.per_thread;
    const Offset end = smaller(first + arguments.per_thread, arguments.candidates);
    if (first >= end) return;
    Results& results = *arguments.results;
    Cursor cursor(shared.flips);
    Offset offset = first;
    RBC_LOOP_ON_GPU
    for (Offset next_seek = first; offset != end; ++offset) {
      if (offset == next_seek) next_seek = seek(cursor, arguments, offset);
      typename F::Word seed[kSeedBytes / sizeof(typename F::Word)];
      cursor.read(seed);
      if (residue(filter, seed, shared, thread.index % kWarpThreads) == 0) {
        const std::uint32_t slot = thread.add(results.pass_count, 1);
        if (slot < Results::kCapacity) results.passes[slot] = offset;
      }
      if (!cursor.step()) next_seek = offset + 1;
    }
    thread.add(results.tried, offset - first);
  }

 private:
  static RBC_INLINE Offset smaller(Offset a, Offset b) { return a < b ? a : b; }

  template <class Thread>
  static RBC_INLINE void fill(Shared<F>& shared, const Arguments& arguments, const Thread& thread) {
    const FlipPrefixes& flips = *arguments.flips;
    RBC_LOOP_ON_GPU
    for (unsigned i = thread.index; i < FlipPrefixes::kEntries; i += thread.block_threads) {
      shared.flips.halves[0][i] = flips.halves[0][i];
      shared.flips.halves[1][i] = flips.halves[1][i];
    }
    if constexpr (kAes) {
      for (unsigned i = thread.index; i < 256 * kWarpThreads; i += thread.block_threads) {
        shared.aes[i / kWarpThreads][i % kWarpThreads] = arguments.tables->aes[i / kWarpThreads];
      }
    }
  }

  /// Puts the cursor on `offset` and returns the offset at which its range ends.
  static RBC_INLINE Offset seek(Cursor& cursor, const Arguments& arguments, Offset offset) {
    const Span* span = arguments.spans;
    RBC_LOOP_ON_GPU
    for (int count = arguments.span_count; count > 1; count -= count / 2) {
      if (span[count / 2].offset <= offset) span += count / 2;
    }
    cursor.seek(arguments, span->shell, span->begin + (offset - span->offset));
    return span[1].offset;
  }

  template <class Words>
  static RBC_INLINE auto residue(const F& filter, const Words& seed, const Shared<F>& shared,
                                 unsigned lane) {
    if constexpr (kAes) {
      return filter.residue(seed, AesLookup{&shared.aes[0][lane]});
    } else if constexpr (kCanChain<F>) {
      return filter.template residue<Chained>(seed);
    } else {
      return filter.residue(seed);
    }
  }
};

/// Returns use(Search<F, Chained>{}) for the kernel that `filter` needs.
template <class Use>
auto with_search(const kernels::Filter& filter, Use use) {
  return std::visit(
      [&]<class F>(const F& held) {
        if constexpr (kCanChain<F>) {
          if (held.later_blocks > 0) return use(Search<F, true>{});
        }
        return use(Search<F, false>{});
      },
      filter);
}

}  // namespace rbc::cuda
