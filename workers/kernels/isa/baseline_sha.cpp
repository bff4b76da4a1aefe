// SHA-1 and SHA-256 through the SHA extensions of x86, which work on one candidate at a time. They
// exist only in the SSE encoding, and some CPUs stall where that meets AVX, so this file has none.

#include <immintrin.h>

#include "workers/kernels/filters/digest_constants.h"
#include "workers/kernels/isa/variant.h"
#include "workers/kernels/lanes/transpose.h"
#include "workers/kernels/lanes/walk.h"

namespace rbc::kernels {
namespace {

using Word = std::uint32_t;
using Quad = Vector<Word, 16>;

RBC_INLINE Quad load_quad(const Word* words) {
  return Quad{words[0], words[1], words[2], words[3]};
}

/// One candidate, four rounds at a step. The instructions keep the first word highest.
class Sha1Pipeline {
 public:
  static constexpr bool kReversed = true;

  RBC_INLINE void start(const Sha1& filter, Quad front, Quad back) {
    const Word* h = filter.initial;
    abcd_ = chain_abcd_ = Quad{h[3], h[2], h[1], h[0]};
    chain_e_ = Quad{0, 0, 0, h[4]};
    w_[0] = __m128i(front);
    w_[1] = __m128i(back);
    w_[2] = fixed_words<2>(filter.addends[0]);
    w_[3] = fixed_words<3>(filter.addends[0]);
  }

  template <int Q>
  RBC_INLINE void first_block_step(const Sha1& /*filter*/) {
    if constexpr (Q >= 4) {
      const __m128i partial = _mm_sha1msg1_epu32(w_[Q % 4], w_[(Q - 3) % 4]) ^ w_[(Q - 2) % 4];
      w_[Q % 4] = _mm_sha1msg2_epu32(partial, w_[(Q - 1) % 4]);
    }
    rounds<Q>(w_[Q % 4]);
  }

  template <int Q>
  RBC_INLINE void later_block_step(const Word* addends) {
    rounds<Q>(fixed_words<Q>(addends));
  }

  RBC_INLINE void end_block() {
    abcd_ = chain_abcd_ += abcd_;
    chain_e_ = Quad(_mm_sha1nexte_epu32(previous_, __m128i(chain_e_)));
  }

  /// What Sha1::expected is compared with, a step before the end of a single block.
  [[nodiscard]] RBC_INLINE Word early_word(const Sha1& /*filter*/) const { return abcd_[3]; }
  [[nodiscard]] RBC_INLINE Word first_word() const { return abcd_[3]; }

 private:
  /// The instruction adds the round constant itself.
  template <int Q>
  static RBC_INLINE __m128i fixed_words(const Word* addends) {
    return _mm_shuffle_epi32(__m128i(load_quad(addends + 4 * Q) - kSha1Constants[Q / 5]), 0x1b);
  }

  template <int Q>
  RBC_INLINE void rounds(__m128i words) {
    words = Q == 0 ? __m128i(Quad(words) + chain_e_) : _mm_sha1nexte_epu32(previous_, words);
    previous_ = __m128i(abcd_);
    abcd_ = Quad(_mm_sha1rnds4_epu32(previous_, words, Q / 5));
  }

  Quad abcd_, chain_abcd_, chain_e_;
  __m128i previous_, w_[4];
};

class Sha256Pipeline {
 public:
  static constexpr bool kReversed = false;

  RBC_INLINE void start(const Sha256& filter, Quad front, Quad back) {
    const Word* h = filter.initial;
    abef_ = chain_abef_ = Quad{h[5], h[4], h[1], h[0]};
    cdgh_ = chain_cdgh_ = Quad{h[7], h[6], h[3], h[2]};
    w_[0] = front;
    w_[1] = back;
    unroll<2, 4>([&](auto q) {
      const std::uint64_t* k = kSha2Constants + 4 * q;
      w_[q] = load_quad(filter.addends[0] + 4 * q) -
              Quad{Word(k[0] >> 32), Word(k[1] >> 32), Word(k[2] >> 32), Word(k[3] >> 32)};
    });
  }

  template <int Q>
  RBC_INLINE void first_block_step(const Sha256& filter) {
    if constexpr (Q >= 4) {
      const auto w = [&](int back) { return __m128i(w_[(Q - back) % 4]); };
      const Quad partial =
          Quad(_mm_sha256msg1_epu32(w(4), w(3))) + Quad(_mm_alignr_epi8(w(1), w(2), 4));
      w_[Q % 4] = Quad(_mm_sha256msg2_epu32(__m128i(partial), w(1)));
    }
    const Quad addends = load_quad(filter.addends[0] + 4 * Q);
    rounds(Q == 2 || Q == 3 ? addends : addends + w_[Q % 4]);
  }

  template <int Q>
  RBC_INLINE void later_block_step(const Word* addends) {
    rounds(load_quad(addends + 4 * Q));
  }

  RBC_INLINE void end_block() {
    abef_ = chain_abef_ += abef_;
    cdgh_ = chain_cdgh_ += cdgh_;
  }

  /// After 60 rounds, c and d hold the a of rounds 58 and 57.
  [[nodiscard]] RBC_INLINE Word early_word(const Sha256& filter) const {
    return filter.digest_words == 8 ? cdgh_[2] : cdgh_[3];
  }
  [[nodiscard]] RBC_INLINE Word first_word() const { return abef_[3]; }

 private:
  RBC_INLINE void rounds(Quad addends) {
    const auto low = __m128i(addends);
    cdgh_ = Quad(_mm_sha256rnds2_epu32(__m128i(cdgh_), __m128i(abef_), low));
    abef_ =
        Quad(_mm_sha256rnds2_epu32(__m128i(abef_), __m128i(cdgh_), _mm_shuffle_epi32(low, 0x0e)));
  }

  Quad abef_, cdgh_, chain_abef_, chain_cdgh_, w_[4];
};

/// The residue of four candidates, whose pipelines take turns.
template <class Pipeline>
struct ByShaInstructions {
  template <class F, class L>
  static RBC_INLINE L residue(const F& filter, const L (&seed)[8]) {
    constexpr int kSteps = F::kRounds / 4;
    Quad halves[2][4];
    unroll<0, 2>([&](auto half) {
      const auto word = [&](int i) {
        return seed[4 * half + (Pipeline::kReversed ? 3 - i : i)].v[0];
      };
      to_blocks({word(0), word(1), word(2), word(3)}, halves[half]);
    });
    Pipeline p[4];
    unroll<0, 4>([&](auto i) { p[i].start(filter, halves[0][i], halves[1][i]); });
    const auto first_block = [&](auto q) RBC_INLINED {
      unroll<0, 4>([&](auto i) { p[i].template first_block_step<q>(filter); });
    };
    unroll<0, kSteps - 1>(first_block);
    if (filter.later_blocks == 0) {
      const auto word = [&](int i) { return p[i].early_word(filter); };
      return L{{Quad{word(0), word(1), word(2), word(3)}}} ^ filter.expected;
    }

    first_block(Step<kSteps - 1>{});
    unroll<0, 4>([&](auto i) { p[i].end_block(); });
    for (int block = 1; block <= filter.later_blocks; ++block) {
      unroll<0, kSteps>([&](auto q) {
        unroll<0, 4>([&](auto i) { p[i].template later_block_step<q>(filter.addends[block]); });
      });
      unroll<0, 4>([&](auto i) { p[i].end_block(); });
    }
    const auto word = [&](int i) { return p[i].first_word(); };
    return L{{Quad{word(0), word(1), word(2), word(3)}}} ^ filter.expected;
  }
};

}  // namespace

constinit const Variant kBaselineSha =
    Variant{"baseline-shani"}
        .with<Sha1>(sieve<Sha1, 16, 1, ByShaInstructions<Sha1Pipeline>>())
        .with<Sha256>(sieve<Sha256, 16, 1, ByShaInstructions<Sha256Pipeline>>());

}  // namespace rbc::kernels
