// Functions on half and bfloat16 values that CUDA has and HIP lacks. The types may still be incomplete here.
#pragma once

#include "atomics.h"

// The empty pack makes each of these lose to any other template of its name.
template <class T, class... None>
__device__ inline rocm_env::if_one_of<T, __hip_bfloat16, __hip_bfloat162, bool> __ldg(const T* address, None...) {
  return *address;
}

template <class T, class... None>
__device__ inline rocm_env::if_one_of<T, __half2> __hmax2(T a, T b, None...) {
  return T(__hmax(__low2half(a), __low2half(b)), __hmax(__high2half(a), __high2half(b)));
}

template <class T, class... None>
__device__ inline rocm_env::if_one_of<T, __half2> __hmin2(T a, T b, None...) {
  return T(__hmin(__low2half(a), __low2half(b)), __hmin(__high2half(a), __high2half(b)));
}

template <class T, class... None>
__device__ inline rocm_env::if_one_of<T, __half, __hip_bfloat16> __hfma_relu(T a, T b, T c, None...) {
  const T sum = __hfma(a, b, c);
  return __hlt(sum, T{}) ? T{} : sum;
}

template <class T, class... None>
__device__ inline rocm_env::if_one_of<T, __half2, __hip_bfloat162> __hfma2_relu(T a, T b, T c, None...) {
  using Half = decltype(T::x);
  return T(__hfma_relu<Half>(a.x, b.x, c.x), __hfma_relu<Half>(a.y, b.y, c.y));
}

template <class Half = __half>
__host__ __device__ inline Half __double2half(double value) {
  const _Float16 rounded = static_cast<_Float16>(value);
  Half result;
  __builtin_memcpy(static_cast<void*>(&result), &rounded, sizeof rounded);
  return result;
}
