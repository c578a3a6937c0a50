// From clang 23 on, this builtin's result no longer converts to a vector of unsigned shorts. torch's
// KernelUtils.cuh, and the projects that copied it, need that conversion. GCC's kind of vector still has it.
#pragma once

#if __clang_major__ >= 23
#define __builtin_amdgcn_flat_atomic_fadd_v2bf16(...) \
  ((short __attribute__((vector_size(4))))__builtin_amdgcn_flat_atomic_fadd_v2bf16(__VA_ARGS__))
#endif
