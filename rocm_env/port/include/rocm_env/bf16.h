// Stands in for cuda_bf16.h.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

// HIP's plain conversions round to the nearest even value, which is what _rn asks for.
template <int = 0>
__host__ __device__ inline __hip_bfloat16 __float2bfloat16_rn(float value) {
  return __float2bfloat16(value);
}

template <int = 0>
__host__ __device__ inline __hip_bfloat162 __floats2bfloat162_rn(float low, float high) {
  return __hip_bfloat162(__float2bfloat16(low), __float2bfloat16(high));
}

template <int = 0>
__host__ __device__ inline __hip_bfloat162 __float2bfloat162_rn(float both) {
  return __floats2bfloat162_rn(both, both);
}

template <int = 0>
__host__ __device__ inline __hip_bfloat162 make_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) {
  return __hip_bfloat162(low, high);
}
