#pragma once

#include "protocol/space/combinadic.h"
#include "workers/kernels/lanes/sha1_flips.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {
namespace {

/// A walk for SHA-1 that does not compute the candidates' schedules. A register takes candidates
/// from one run of the lowest position, so each word is that of the run XOR a row of Sha1Flips.
/// The last register of a run is seldom full, so this pays only where runs are long; the rest is
/// left to Walk.
template <int Bytes, int Count>
class Sha1Walk {
 public:
  using Word = Sha1::Word;

  static void scan(const Job<Word>& job, const Range& range, std::vector<Index>& passes) {
    constexpr Index kWorthStarting = 512;
    // With the top position at p, runs are about p / shell long.
    const int enough = range.shell * 3 * kLanes / 2;
    if (!job.flips->natural_order || range.shell < 2 || range.end - range.begin < kWorthStarting ||
        enough > kSeedBits || range.begin < job.binomials->choosing[range.shell][enough]) {
      return Walk<Word, Bytes>::scan(job, range, passes);
    }
    Sha1Walk(job, range, passes).run();
  }

 private:
  using L = Lanes<Word, Bytes, Count>;
  using V = typename L::V;
  static constexpr int kLanes = Bytes / sizeof(Word);
  /// Each register that waits to be hashed may be of a different run.
  static constexpr int kSchedules = Count + 1;

  /// A register of candidates, of which lanes [begin, end) are in the range.
  struct Slot {
    const Word* run;
    const Word* flips;
    int begin;
    int end;
    Index first;
  };

  Sha1Walk(const Job<Word>& job, const Range& range, std::vector<Index>& passes)
      : filter_(*static_cast<const Sha1*>(job.filter)), range_(range), passes_(passes) {
    Word recent[16];
    unroll<0, Sha1::kRounds>([&](auto t) {
      if constexpr (Sha1::varies(t)) schedules_[0][t] = filter_.schedule<t>(job.reference, recent);
    });
    unrank(range.begin, {positions_, static_cast<std::size_t>(range.shell)});
    for (int k = 1; k < range.shell; ++k) flip(positions_[k], schedules_[0]);
  }

  void run() {
    int filled = 0;
    int lowest = positions_[0];
    for (Index index = range_.begin;; lowest = 0) {
      const Index left = range_.end - index;
      const int end = left < Index(positions_[1] - lowest) ? lowest + left : positions_[1];
      while (lowest < end) {
        const int lane = lowest % kLanes;
        const int count = end - lowest < kLanes - lane ? end - lowest : kLanes - lane;
        const int bit = lowest - lane;
        slots_[filled] = {schedules_[current_],
                          flips_.side_by_side[bit / Sha1Flips::kGroup][0] + bit % Sha1Flips::kGroup,
                          lane, lane + count, index};
        lowest += count;
        index += count;
        if (++filled == Count) {
          sift();
          filled = 0;
        }
      }
      if (index == range_.end) break;
      next_run();
    }
    if (filled == 0) return;
    for (; filled < Count; ++filled) slots_[filled] = {slots_[0].run, slots_[0].flips};
    sift();
  }

  /// The lowest of the upper positions that can rise does so, and those below it start again.
  RBC_INLINE void next_run() {
    const Word* before = schedules_[current_];
    current_ = current_ + 1 == kSchedules ? 0 : current_ + 1;
    int k = 1;
    for (; k + 1 < range_.shell && positions_[k] + 1 == positions_[k + 1]; ++k) {
      move(k, k, before);
      before = schedules_[current_];
    }
    move(k, positions_[k] + 1, before);
  }

  RBC_INLINE void move(int k, int position, const Word* before) {
    flip(positions_[k], before);
    flip(positions_[k] = position, schedules_[current_]);
  }

  RBC_INLINE void flip(int bit, const Word* before) {
    using Schedule = Lanes<Word, Bytes, Sha1::kRounds / kLanes>;
    (Schedule::load(before) ^ Schedule::load(flips_.of_bit[bit])).store(schedules_[current_]);
  }

  __attribute__((noinline, flatten)) void sift() {
    const L residue = filter_.residue_of_schedule<L>([&](auto t) RBC_INLINED {
      L word;
      unroll<0, Count>([&](auto i) {
        word.v[i] =
            *reinterpret_cast<const V*>(slots_[i].flips + t * Sha1Flips::kGroup) ^ slots_[i].run[t];
      });
      return word;
    });
    ZeroWatch<L> watch;
    watch.see(residue);
    if (!watch.saw_zero()) return;
    alignas(V) Word residues[L::kWidth];
    residue.store(residues);
    for (int i = 0; i < Count; ++i) {
      const Slot& slot = slots_[i];
      collect_passes(residues + i * kLanes + slot.begin, slot.end - slot.begin, slot.first,
                     passes_);
    }
  }

  /// Of the reference seed with the upper positions flipped, in this run and the last few.
  alignas(V) Word schedules_[kSchedules][Sha1::kRounds] = {};
  int current_ = 0;
  Slot slots_[Count];
  std::uint8_t positions_[kSeedBits];
  const Sha1Flips& flips_ = sha1_flips();
  const Sha1& filter_;
  const Range& range_;
  std::vector<Index>& passes_;
};

/// Like sieve<Sha1, Bytes, Count>().
template <int Bytes, int Count>
constexpr Sieve sha1_sieve() {
  Sieve made = sieve<Sha1, Bytes, Count>();
  made.narrow.walk = Sha1Walk<Bytes, Count>::scan;
  return made;
}

}  // namespace
}  // namespace rbc::kernels
