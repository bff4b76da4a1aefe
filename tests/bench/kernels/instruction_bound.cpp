#include "tests/bench/kernels/instruction_bound.h"

#ifdef __x86_64__

#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <initializer_list>

namespace rbc::bench {
namespace {

std::atomic<bool> stepping;
std::atomic<std::uint64_t> counted;

bool among(int byte, std::initializer_list<int> bytes) {
  return std::find(bytes.begin(), bytes.end(), byte) != bytes.end();
}

/// Opcode maps are numbered as in a VEX prefix: 1 is 0F, 2 is 0F 38, 3 is 0F 3A.
bool is_operation(int map, int opcode) {
  if (map == 1) return !among(opcode, {0x10, 0x11, 0x28, 0x29, 0x6e, 0x6f, 0x77, 0x7e, 0x7f, 0xd6});
  // From F0 up, the other maps hold instructions on general registers.
  return opcode < 0xf0 && !(map == 2 && among(opcode, {0x18, 0x19, 0x58, 0x59, 0x5a, 0x5b, 0x7c}));
}

bool is_vector_operation(const std::uint8_t* code) {
  if (code[0] == 0xc5) return is_operation(1, code[2]);
  if (code[0] == 0xc4) return is_operation(code[1] & 3, code[3]);
  if (code[0] == 0x62) return is_operation(code[1] & 3, code[4]);
  const bool packed_integers = code[0] == 0x66;
  if (packed_integers) ++code;
  if (code[0] >> 4 == 4) ++code;  // REX
  if (code[0] != 0x0f) return false;
  if (code[1] == 0x38 || code[1] == 0x3a) return is_operation(code[1] == 0x38 ? 2 : 3, code[2]);
  return packed_integers && code[1] >= 0x50 && is_operation(1, code[1]);
}

void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_EFL] = stepping ? registers[REG_EFL] | kTrapFlag : registers[REG_EFL] & ~kTrapFlag;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (is_vector_operation(reinterpret_cast<const std::uint8_t*>(registers[REG_RIP]))) ++counted;
}

}  // namespace

std::uint64_t count_vector_operations(const std::function<void()>& work) {
  struct sigaction action {};
  action.sa_sigaction = on_step;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  counted = 0;
  stepping = true;
  raise(SIGTRAP);
  work();
  stepping = false;
  return counted;
}

// Twelve chains cover the latency of four units; eight rounds of them hide the loop.
#define RBC_96_TIMES(instruction)                                                            \
  asm volatile(".rept 8\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction "\n.endr\n.endr" :: \
                   : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                     "xmm9", "xmm10", "xmm11")

std::uint64_t run_vector_additions(std::string_view variant) {
  constexpr int kTurns = 10'000;
  if (variant.starts_with("avx512")) {
    for (int i = 0; i < kTurns; ++i) RBC_96_TIMES("vpaddd %%zmm12, %%zmm\\n, %%zmm\\n");
  } else if (variant.starts_with("avx2")) {
    for (int i = 0; i < kTurns; ++i) RBC_96_TIMES("vpaddd %%ymm12, %%ymm\\n, %%ymm\\n");
  } else {
    for (int i = 0; i < kTurns; ++i) RBC_96_TIMES("paddd %%xmm12, %%xmm\\n");
  }
  if (variant.starts_with("avx")) asm volatile("vzeroupper");
  return 96 * kTurns;
}

}  // namespace rbc::bench

#else

namespace rbc::bench {

std::uint64_t count_vector_operations(const std::function<void()>& /*work*/) { return 0; }
std::uint64_t run_vector_additions(std::string_view /*variant*/) { return 0; }

}  // namespace rbc::bench

#endif
