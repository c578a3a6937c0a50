// A function that calls itself runs the same instructions again, with the caller's registers put aside.
// The immediate marks the function.
#include <algorithm>
#include <utility>

#include "executor/wave.h"

namespace sim {
namespace {

constexpr size_t kDeepest = 256;

bool is_reentered(const Wave& wave, const Instruction* in) {
  return !wave.callers.empty() && wave.callers.back().mark == in->immediate;
}

// The caller goes on in the basic block after this one.
const Instruction* push_frame(Wave& wave, const Instruction* in) {
  const Kernel& kernel = wave.kernel();
  if (wave.callers.size() == kDeepest) {
    throw Problem{ProblemKind::unsupported, format("recursion more than %zu calls deep", kDeepest) + kernel.where(in)};
  }
  const size_t blocks = kernel.block_starts.size();
  wave.callers.push_back({in->immediate, wave.code + *std::ranges::upper_bound(kernel.block_starts, in - wave.code),
                          wave.active, std::exchange(wave.waiting_blocks, 0), {wave.waiting, wave.waiting + blocks},
                          {wave.registers, wave.registers + kernel.registers * sizeof(Register)}});
  std::fill_n(wave.waiting, blocks, 0);
  return in + 1;
}

// Operand a is part of the result, and so outlasts the return.
const Instruction* keep_in_frame(Wave& wave, const Instruction* in) {
  if (is_reentered(wave, in)) memcpy(&wave.callers.back().registers[in->a], wave.at<char>(in->a), sizeof(Register));
  return in + 1;
}

const Instruction* pop_frame(Wave& wave, const Instruction* in) {
  if (!is_reentered(wave, in)) return in + 1;
  const Caller caller = std::move(wave.callers.back());
  wave.callers.pop_back();
  std::ranges::copy(caller.registers, wave.registers);
  std::ranges::copy(caller.waiting, wave.waiting);
  wave.active = caller.active, wave.waiting_blocks = caller.waiting_blocks;
  return caller.resume;
}

const Operations operations{{"push_frame", push_frame}, {"keep_in_frame", keep_in_frame}, {"pop_frame", pop_frame}};

}  // namespace
}  // namespace sim
