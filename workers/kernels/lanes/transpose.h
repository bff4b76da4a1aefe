#pragma once

#include "workers/kernels/lanes/lanes.h"

namespace rbc::kernels {
namespace {

/// Within each 16 bytes, the Units of one Half of `a` and of `b` in turn.
template <class Unit, int Half, class V, std::size_t... I>
RBC_INLINE V interleave(V a, V b, std::index_sequence<I...> /*units*/) {
  using Units = Vector<Unit, sizeof(V)>;
  constexpr std::size_t kPer = 16 / sizeof(Unit);
  constexpr Unit kSources[] = {
      (I / kPer * kPer + Half * kPer / 2 + I % kPer / 2 + I % 2 * sizeof...(I))...};
#ifdef __clang__
  return V(__builtin_shufflevector(Units(a), Units(b), kSources[I]...));
#else
  return V(__builtin_shuffle(Units(a), Units(b), Units{kSources[I]...}));
#endif
}

template <class Unit, int Half, class V>
RBC_INLINE V interleave(V a, V b) {
  return interleave<Unit, Half>(a, b, std::make_index_sequence<sizeof(V) / sizeof(Unit)>{});
}

/// From one candidate in each word to one in each 16 bytes, as cryptographic instructions want.
template <class V>
RBC_INLINE void to_blocks(const V (&words)[4], V (&blocks)[4]) {
  unroll<0, 2>([&](auto half) {
    const V front = interleave<std::uint32_t, half>(words[0], words[1]);
    const V back = interleave<std::uint32_t, half>(words[2], words[3]);
    blocks[2 * half] = interleave<std::uint64_t, 0>(front, back);
    blocks[2 * half + 1] = interleave<std::uint64_t, 1>(front, back);
  });
}

}  // namespace
}  // namespace rbc::kernels
