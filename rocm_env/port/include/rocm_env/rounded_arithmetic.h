// __fadd_rz and its like. HIP has only the _rn ones, and lets the compiler fuse them with their neighbours.
#pragma once

#include <hip/hip_runtime.h>

#include "rounding.h"

namespace rocm_env {

// What rounding took from a + b, which was rounded to `sum`.
template <class Real>
ROCM_ENV_ANYWHERE Real lost_from_sum(Real a, Real b, Real sum) {
#pragma clang fp contract(off)
  const bool a_leads = __builtin_elementwise_abs(a) >= __builtin_elementwise_abs(b);
  return (a_leads ? b : a) - (sum - (a_leads ? a : b));
}

// A number with the sign of the exact a * b + c - near. `near` is close to a * b + c, or has overflowed.
// The result is zero or NaN if one of the first three is not finite.
ROCM_ENV_ANYWHERE double excess(float a, float b, float c, float near) {
#pragma clang fp contract(off)
  const double product = double(a) * b, sum = product + c;
  return (sum - near) + lost_from_sum<double>(product, c, sum);
}

ROCM_ENV_BOTH_SIDES inline double excess(double a, double b, double c, double near) {
#pragma clang fp contract(off)
  if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c)) return 0;
  if (a == 0 || b == 0) return c - near;
  if (__builtin_isinf(near)) return -near;
  // All is scaled to about 1. Of a term far below the other only the sign counts, so it need not be as small.
  int a_power, b_power, c_power;
  a = __builtin_frexp(a, &a_power), b = __builtin_frexp(b, &b_power), c = __builtin_frexp(c, &c_power);
  const int product_power = a_power + b_power, top = c != 0 && c_power > product_power ? c_power : product_power;
  a = __builtin_ldexp(a, __builtin_elementwise_max(product_power - top, -300));
  c = __builtin_ldexp(c, __builtin_elementwise_max(c_power - top, -300));
  // The parts never overlap and grow in size, so the last that is not zero has the sign of their sum.
  double parts[4] = {__builtin_fma(a, b, -(a * b)), a * b, c, -__builtin_ldexp(near, -top)};
  for (int added = 2; added < 4; ++added) {
    for (int i = 0; i < added; ++i) {
      const double sum = parts[added] + parts[i];
      parts[i] = lost_from_sum(parts[added], parts[i], sum);
      parts[added] = sum;
    }
  }
  return parts[3] != 0 ? parts[3] : parts[2] != 0 ? parts[2] : parts[1] != 0 ? parts[1] : parts[0];
}

template <Round to, class Real, class Excess>
ROCM_ENV_ANYWHERE Real rounded(Real nearest, Excess excess) {
  using Bits = std::conditional_t<sizeof(Real) == 4, unsigned, u64>;
  Real result = bit_cast<Real>(redirected<to>(bit_cast<Bits>(nearest), excess));
  // With denormal numbers flushed, the step from zero to its neighbour must be undone.
  return to == Round::nearest || sizeof(Real) == 8 ? result : __builtin_elementwise_canonicalize(result);
}

// Rounding down is done as rounding the negative up, which also makes an exact zero sum negative.
template <Round to, class Real>
ROCM_ENV_ANYWHERE Real add(Real a, Real b) {
#pragma clang fp contract(off)
  if constexpr (to == Round::down) return -add<Round::up>(-a, -b);
  return rounded<to>(a + b, lost_from_sum(a, b, a + b));
}

template <Round to, class Real>
ROCM_ENV_ANYWHERE Real multiply_add(Real a, Real b, Real c) {
#pragma clang fp contract(off)
  if constexpr (to == Round::down) return -multiply_add<Round::up>(-a, b, -c);
  const Real nearest = __builtin_elementwise_fma(a, b, c);
  return to == Round::nearest ? nearest : rounded<to>(nearest, excess(a, b, c, nearest));
}

template <Round to, class Real>
ROCM_ENV_ANYWHERE Real multiply(Real a, Real b) {
#pragma clang fp contract(off)
  return to == Round::nearest ? a * b : rounded<to>(a * b, excess(a, b, Real(0), a * b));
}

template <Round to, class Real>
ROCM_ENV_ANYWHERE Real divide(Real a, Real b) {
#pragma clang fp contract(off)
  const Real nearest = a / b;
  if (to == Round::nearest || b == 0 || !__builtin_isfinite(a) || !__builtin_isfinite(b)) return nearest;
  if (__builtin_isinf(nearest)) return rounded<to>(nearest, -nearest);
  const double rest = excess(-nearest, b, a, Real(0));
  return rounded<to>(nearest, b < 0 ? -rest : rest);
}

template <Round to, class Real>
ROCM_ENV_ANYWHERE Real square_root(Real a) {
#pragma clang fp contract(off)
  const Real nearest = __builtin_elementwise_sqrt(a);
  return to == Round::nearest ? nearest : rounded<to>(nearest, excess(-nearest, nearest, a, Real(0)));
}

}  // namespace rocm_env

#define ROCM_ENV_ROUNDED(suffix, to, Real, f, fma)                                                      \
  ROCM_ENV_CORRECTED Real __##f##add_##suffix(Real a, Real b) { return rocm_env::add<to>(a, b); }       \
  ROCM_ENV_CORRECTED Real __##f##sub_##suffix(Real a, Real b) { return rocm_env::add<to>(a, -b); }      \
  ROCM_ENV_CORRECTED Real __##f##mul_##suffix(Real a, Real b) { return rocm_env::multiply<to>(a, b); }  \
  ROCM_ENV_CORRECTED Real __##f##div_##suffix(Real a, Real b) { return rocm_env::divide<to>(a, b); }    \
  ROCM_ENV_CORRECTED Real __##f##rcp_##suffix(Real a) { return rocm_env::divide<to>(Real(1), a); }      \
  ROCM_ENV_CORRECTED Real __##f##sqrt_##suffix(Real a) { return rocm_env::square_root<to>(a); }         \
  ROCM_ENV_CORRECTED Real fma##suffix(Real a, Real b, Real c) { return rocm_env::multiply_add<to>(a, b, c); }
ROCM_ENV_DIRECTIONS(ROCM_ENV_ROUNDED, float, f, __fmaf_)
ROCM_ENV_DIRECTIONS(ROCM_ENV_ROUNDED, double, d, __fma_)
#undef ROCM_ENV_ROUNDED

#define ROCM_ENV_TO_INTEGER(suffix, to, Real, name, Integer) \
  ROCM_ENV_CORRECTED Integer __##Real##2##name##_##suffix(Real a) { return rocm_env::to_integer<Integer, to>(a); }
#define ROCM_ENV_TO_INTEGERS(Real)                                \
  ROCM_ENV_DIRECTIONS(ROCM_ENV_TO_INTEGER, Real, int, int)        \
  ROCM_ENV_DIRECTIONS(ROCM_ENV_TO_INTEGER, Real, uint, unsigned)  \
  ROCM_ENV_DIRECTIONS(ROCM_ENV_TO_INTEGER, Real, ll, long long)   \
  ROCM_ENV_DIRECTIONS(ROCM_ENV_TO_INTEGER, Real, ull, unsigned long long)
ROCM_ENV_TO_INTEGERS(float)
ROCM_ENV_TO_INTEGERS(double)
#undef ROCM_ENV_TO_INTEGERS
#undef ROCM_ENV_TO_INTEGER

// CUDA's keep denormal numbers under --use_fast_math too; these flush them then.
#define ROCM_ENV_IEEE(suffix, to, name) \
  ROCM_ENV_ADDED float name##suffix(float a, float b, float c) { return rocm_env::multiply_add<to>(a, b, c); }
ROCM_ENV_DIRECTIONS(ROCM_ENV_IEEE, __fmaf_ieee_)
#undef ROCM_ENV_IEEE

ROCM_ENV_CORRECTED float __frsqrt_rn(float a) { return static_cast<float>(1 / __builtin_sqrt(a)); }
