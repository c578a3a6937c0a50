// Turns a function of scalars into an operation on registers.
#pragma once

#include "executor/wave.h"

namespace sim {

// Cheap functions run on inactive lanes too, which lets the compiler vectorise them. The translator
// keeps values that inactive lanes still need out of the way.
template <auto function, bool active_only, class Result, class... Inputs>
[[gnu::always_inline]] inline void apply(Mask active, Result* __restrict result, const Inputs* __restrict... inputs) {
  if constexpr (active_only) {
    each_lane_in(active, [&](unsigned lane) { result[lane] = function(inputs[lane]...); });
  } else {
    EACH_LANE(lane) result[lane] = function(inputs[lane]...);
  }
}

template <auto function, bool active_only, class Result, class A, class... Rest>
[[gnu::always_inline]] inline void apply_to_operands(Wave& wave, const Instruction* in, Result (*)(A, Rest...)) {
  const auto run = [&](const auto*... inputs) {
    apply<function, active_only>(wave.active, wave.at<Result>(in->result), wave.at<A>(in->a), inputs...);
  };
  const u32* operand = &in->b;
  struct Ordered {  // braces evaluate from left to right
    Ordered(decltype(run)& call, const Rest*... inputs) { call(inputs...); }
  };
  Ordered{run, wave.at<Rest>(*operand++)...};
}

template <auto function, bool active_only = false>
const Instruction* lanewise(Wave& wave, const Instruction* in) {
  apply_to_operands<function, active_only>(wave, in, +function);
  return in + 1;
}

// For functions that are slow, or not safe on the stale values of inactive lanes.
template <auto function>
constexpr Operation active_lanewise = lanewise<function, true>;

}  // namespace sim
