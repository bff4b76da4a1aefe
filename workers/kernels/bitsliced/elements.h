#pragma once

#include "workers/kernels/bitsliced/engine.h"
#include "workers/kernels/bitsliced/plane.h"

namespace rbc::kernels::bitsliced {
namespace {

/// The processing elements of a batch. Each holds a combination, and so a seed.
template <Plane P>
class Elements {
 public:
  Elements(const Task& task, Batch& batch)
      : task_(task), flips_(batch.flips), shell_(batch.shell) {}

  [[nodiscard]] RBC_INLINE P seed_bit(int bit) const {
    return flip(task_.position[bit]) ^ broadcast<P>(task_.reference[bit]);
  }

  /// Moves every PE to its next index: the top of its lowest run of flips moves up by one, and the
  /// rest of that run falls to the bottom. Requires a shell above 0.
  void advance() {
    // A run is no longer than the shell, so its positions differ modulo the shell.
    P run[kSeedBits];
    for (int i = 0; i < shell_; ++i) run[i] = P{};
    P below{};
    P passed{};
    for (int position = 0, residue = 0; position < kSeedBits; ++position) {
      const P here = flip(position);
      const P inside = here & ~passed;
      const P landed = below & ~here;
      set_flip(position, xor3(here, inside, landed));
      run[residue] = run[residue] | inside;
      passed = passed | landed;
      below = inside;
      if (++residue == shell_) residue = 0;
    }
    // Sorted, run[i] says that the run was longer than i.
    for (int sorted = 1; sorted < shell_; ++sorted) {
      for (int i = sorted; i > 0; --i) {
        const P both = run[i - 1] & run[i];
        run[i - 1] = run[i - 1] | run[i];
        run[i] = both;
      }
    }
    for (int i = 1; i < shell_; ++i) set_flip(i - 1, flip(i - 1) | run[i]);
  }

 private:
  [[nodiscard]] RBC_INLINE P flip(int position) const {
    return P::load(flips_ + position * P::kWidth);
  }
  RBC_INLINE void set_flip(int position, const P& plane) {
    plane.store(flips_ + position * P::kWidth);
  }

  const Task& task_;
  std::uint32_t* flips_;
  int shell_;
};

/// A Search. `Passes` gives the PEs whose seed passes a filter.
template <Plane P, class Filter, P (*Passes)(const Filter&, const Elements<P>&)>
void search(const Task& task, Batch& batch) {
  static_assert(P::kWidth <= kMostWidth);
  Elements<P> elements(task, batch);
  for (int step = 0; step < batch.steps; ++step) {
    if (step > 0) elements.advance();
    Passes(*static_cast<const Filter*>(task.filter), elements)
        .store(batch.passes + step * P::kWidth);
  }
}

}  // namespace
}  // namespace rbc::kernels::bitsliced
