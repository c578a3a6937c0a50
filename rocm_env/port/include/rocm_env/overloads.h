// Overloads of math functions that HIP lacks, or resolves otherwise than CUDA.
#pragma once

#include <hip/hip_runtime.h>

#include "supply.h"

namespace rocm_env {

template <class A, class B>
using common_number = typename std::enable_if<__is_arithmetic(A) && __is_arithmetic(B),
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

// On the device HIP answers two kinds of integer with a double, and does not promote small ones.
#define ROCM_ENV_SMALL(name, T) ROCM_ENV_ADDED int name(T a, T b) { return name(int(a), int(b)); }
#define ROCM_ENV_EXTREME(name, pick)                                                                         \
  template <class A, class B,                                                                                \
            rocm_env::only_if<std::is_integral<A>::value && std::is_integral<B>::value && !std::is_same<A, B>::value> = 0> \
  ROCM_ENV_CORRECTED rocm_env::common_number<A, B> name(A a, B b) {                                          \
    return rocm_env::pick<rocm_env::common_number<A, B>>(a, b);                                              \
  }                                                                                                          \
  ROCM_ENV_SMALL(name, bool) ROCM_ENV_SMALL(name, char) ROCM_ENV_SMALL(name, signed char)                    \
  ROCM_ENV_SMALL(name, unsigned char) ROCM_ENV_SMALL(name, short) ROCM_ENV_SMALL(name, unsigned short)
ROCM_ENV_EXTREME(min, smaller)
ROCM_ENV_EXTREME(max, larger)
#undef ROCM_ENV_EXTREME
#undef ROCM_ENV_SMALL

// For the least integer HIP's result is undefined, and CUDA's is that integer.
#define ROCM_ENV_ABS(name, T) ROCM_ENV_CORRECTED T name(T a) { return __builtin_elementwise_abs(a); }
ROCM_ENV_ABS(abs, int)
ROCM_ENV_ABS(abs, long)
ROCM_ENV_ABS(abs, long long)
ROCM_ENV_ABS(labs, long)
ROCM_ENV_ABS(llabs, long long)
#undef ROCM_ENV_ABS

#define ROCM_ENV_TYPED(prefix, T)                                                                         \
  template <int = 0> __host__ __device__ inline T prefix##min(T a, T b) { return rocm_env::smaller(a, b); } \
  template <int = 0> __host__ __device__ inline T prefix##max(T a, T b) { return rocm_env::larger(a, b); }
ROCM_ENV_TYPED(u, unsigned)
ROCM_ENV_TYPED(ll, long long)
ROCM_ENV_TYPED(ull, unsigned long long)
#undef ROCM_ENV_TYPED

ROCM_ENV_ADDED void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
ROCM_ENV_ADDED void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

// Without these a float is widened, and all that follows is computed in double.
#define ROCM_ENV_FOR_FLOAT(name) \
  template <class Real> __device__ inline rocm_env::if_one_of<Real, float> name(Real x) { return name##f(x); }
ROCM_ENV_FOR_FLOAT(cospi)
ROCM_ENV_FOR_FLOAT(cyl_bessel_i0)
ROCM_ENV_FOR_FLOAT(cyl_bessel_i1)
ROCM_ENV_FOR_FLOAT(erfcinv)
ROCM_ENV_FOR_FLOAT(erfcx)
ROCM_ENV_FOR_FLOAT(erfinv)
ROCM_ENV_FOR_FLOAT(exp10)
ROCM_ENV_FOR_FLOAT(normcdf)
ROCM_ENV_FOR_FLOAT(normcdfinv)
ROCM_ENV_FOR_FLOAT(rcbrt)
ROCM_ENV_FOR_FLOAT(rsqrt)
ROCM_ENV_FOR_FLOAT(sinpi)
#undef ROCM_ENV_FOR_FLOAT
