// Stands in for cuComplex.h. HIP's quotient and magnitude square their operands, which may overflow or vanish.
#pragma once

#include <hip/hip_complex.h>

#include "supply.h"

namespace rocm_env {

template <class Complex>
ROCM_ENV_ANYWHERE Complex complex_quotient(Complex a, Complex b) {
  const auto scale = 1 / (__builtin_elementwise_abs(b.x) + __builtin_elementwise_abs(b.y));
  a = {a.x * scale, a.y * scale}, b = {b.x * scale, b.y * scale};
  const auto inverse = 1 / (b.x * b.x + b.y * b.y);
  return {(a.x * b.x + a.y * b.y) * inverse, (a.y * b.x - a.x * b.y) * inverse};
}

template <class Real>
ROCM_ENV_ANYWHERE Real complex_magnitude(Real x, Real y) {
  x = __builtin_elementwise_abs(x), y = __builtin_elementwise_abs(y);
  const Real larger = x > y ? x : y, ratio = (x > y ? y : x) / larger;
  if (larger == 0 || __builtin_isinf(x) || __builtin_isinf(y)) return x + y;
  return larger * __builtin_elementwise_sqrt(1 + ratio * ratio);
}

}  // namespace rocm_env

#define ROCM_ENV_COMPLEX(f, Real, Complex)                                                             \
  __attribute__((enable_if(true, ""))) static ROCM_ENV_ANYWHERE Complex hipCdiv##f(Complex a, Complex b) { \
    return rocm_env::complex_quotient(a, b);                                                           \
  }                                                                                                    \
  __attribute__((enable_if(true, ""))) static ROCM_ENV_ANYWHERE Real hipCabs##f(Complex a) {           \
    return rocm_env::complex_magnitude(a.x, a.y);                                                      \
  }
ROCM_ENV_COMPLEX(f, float, hipFloatComplex)
ROCM_ENV_COMPLEX(, double, hipDoubleComplex)
#undef ROCM_ENV_COMPLEX
