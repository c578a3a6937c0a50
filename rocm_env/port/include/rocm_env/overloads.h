// Overloads of math functions that CUDA has and HIP lacks.
#pragma once

#include <hip/hip_runtime.h>

#include <type_traits>

namespace rocm_env {

template <class A, class B>
using common_number = typename std::enable_if<std::is_arithmetic<A>::value && std::is_arithmetic<B>::value,
                                              std::common_type<int, A, B>>::type::type;

// As fmin and fmax do, these pass over a NaN.
template <class T> constexpr T smaller(T a, T b) { return b < a || a != a ? b : a; }
template <class T> constexpr T larger(T a, T b) { return a < b || a != a ? b : a; }

}  // namespace rocm_env

// On the host HIP has min and max for int alone, so a float or a 64-bit size would be cut without a word.
template <class A, class B>
__host__ inline rocm_env::common_number<A, B> min(A a, B b) {
  return rocm_env::smaller<rocm_env::common_number<A, B>>(a, b);
}
template <class A, class B>
__host__ inline rocm_env::common_number<A, B> max(A a, B b) {
  return rocm_env::larger<rocm_env::common_number<A, B>>(a, b);
}

// On the device HIP answers a mix of signed and unsigned with a double, where CUDA compares as unsigned.
#define ROCM_ENV_MIXED_SIGNS(name, pick, T)                                                             \
  template <int = 0> __device__ inline unsigned T name(T a, unsigned T b) { return rocm_env::pick<unsigned T>(a, b); } \
  template <int = 0> __device__ inline unsigned T name(unsigned T a, T b) { return rocm_env::pick<unsigned T>(a, b); }
ROCM_ENV_MIXED_SIGNS(min, smaller, int)
ROCM_ENV_MIXED_SIGNS(max, larger, int)
ROCM_ENV_MIXED_SIGNS(min, smaller, long)
ROCM_ENV_MIXED_SIGNS(max, larger, long)
ROCM_ENV_MIXED_SIGNS(min, smaller, long long)
ROCM_ENV_MIXED_SIGNS(max, larger, long long)
#undef ROCM_ENV_MIXED_SIGNS

#define ROCM_ENV_TYPED(prefix, T)                                                                         \
  template <int = 0> __host__ __device__ inline T prefix##min(T a, T b) { return rocm_env::smaller(a, b); } \
  template <int = 0> __host__ __device__ inline T prefix##max(T a, T b) { return rocm_env::larger(a, b); }
ROCM_ENV_TYPED(u, unsigned)
ROCM_ENV_TYPED(ll, long long)
ROCM_ENV_TYPED(ull, unsigned long long)
#undef ROCM_ENV_TYPED

template <int = 0> __device__ inline float __tanhf(float x) { return tanhf(x); }
template <int = 0> __host__ inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
template <int = 0> __host__ inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
template <int = 0> __device__ inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
template <int = 0> __device__ inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
