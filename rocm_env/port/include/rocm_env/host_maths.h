// The math functions that CUDA adds to the host's C library.
#pragma once

#include <cmath>

namespace rocm_env {

constexpr long double kPi = 3.14159265358979323846264338327950288L;

// sin(pi * x + quarters * pi / 2), which is exact where x is a multiple of one half.
template <int = 0>
inline long double sine_of_half_turns(long double x, int quarters) {
  const long double within = ::remainderl(x, 2), steps = ::rintl(2 * within), angle = kPi * (within - steps / 2);
  if (within != within) return within;
  quarters += static_cast<int>(steps) + 4;
  const long double size = quarters & 1 ? ::cosl(angle) : ::sinl(angle);
  return quarters & 2 ? -size : size;
}

// The x of at least zero that has this erf and this erfc. The smaller of the two is the precise one.
template <int = 0>
inline long double inverse_erf(long double erf, long double erfc) {
  if (!(erfc > 0)) return erfc == 0 ? __builtin_infl() : __builtin_nanl("");
  long double x = erf < erfc ? erf : ::sqrtl(-::logl(erfc));
  for (int step = 0; step < 12; ++step) {
    const long double slope = 2 / ::sqrtl(kPi) * ::expl(-x * x), tail = ::erfcl(x);
    x += (erf < erfc ? erf - ::erfl(x) : tail * ::logl(tail / erfc)) / slope;
  }
  return x;
}

template <int = 0>
inline long double inverse_erfc(long double y) {
  return y > 1 ? -inverse_erf(y - 1, 2 - y) : inverse_erf(1 - y, y);
}

// exp(x * x) * erfc(x). For a large x both factors are out of range, and a continued fraction takes over.
template <int = 0>
inline long double scaled_erfc(double x) {
  const double square = x * x;
  if (x < -27) return __builtin_infl();
  if (x < 8) return ::expl(square) * (1.0L + ::fma(x, x, -square)) * ::erfcl(x);
  long double fraction = x;
  for (int k = 24; k > 0; --k) fraction = x + k / (2 * fraction);
  return 1 / (::sqrtl(kPi) * fraction);
}

}  // namespace rocm_env

#define ROCM_ENV_ON_HOST(name, result)                                   \
  template <int = 0> inline double name(double x) { return result; }     \
  template <int = 0> inline float name##f(float x) { return result; }    \
  template <class Real, std::enable_if_t<std::is_same<Real, float>::value, int> = 0> \
  inline float name(Real x) { return result; }
ROCM_ENV_ON_HOST(rsqrt, 1 / ::sqrtl(x))
ROCM_ENV_ON_HOST(rcbrt, 1 / ::cbrtl(x))
ROCM_ENV_ON_HOST(sinpi, rocm_env::sine_of_half_turns(x, 0))
ROCM_ENV_ON_HOST(cospi, rocm_env::sine_of_half_turns(x, 1))
ROCM_ENV_ON_HOST(erfinv, ::copysignl(rocm_env::inverse_erf(::fabsl(x), 1 - ::fabsl(x)), x))
ROCM_ENV_ON_HOST(erfcinv, rocm_env::inverse_erfc(x))
ROCM_ENV_ON_HOST(erfcx, rocm_env::scaled_erfc(x))
ROCM_ENV_ON_HOST(normcdf, ::erfcl(-x / ::sqrtl(2)) / 2)
ROCM_ENV_ON_HOST(normcdfinv, -::sqrtl(2) * rocm_env::inverse_erfc(2.0L * x))
#undef ROCM_ENV_ON_HOST
