// cuda::std::complex for float and double. Unlike std's it is aligned to its size, and all of it runs in device code.
#pragma once

#include <cmath>
#include <complex>

#include "utility.h"

namespace rocm_env::libcu_std {

template <class T>
class alignas(2 * sizeof(T)) complex {
  static_assert(is_floating_point_v<T>, "rocm-env's cuda::std::complex has float or double parts");

 public:
  using value_type = T;

  constexpr complex(T real = 0, T imag = 0) : real_(real), imag_(imag) {}
  template <class Other>
  constexpr complex(const complex<Other>& other) : real_(other.real()), imag_(other.imag()) {}
  template <class Other>
  constexpr complex(const ::std::complex<Other>& other) : real_(other.real()), imag_(other.imag()) {}
  constexpr operator ::std::complex<T>() const { return {real_, imag_}; }

  constexpr T real() const { return real_; }
  constexpr T imag() const { return imag_; }
  constexpr void real(T value) { real_ = value; }
  constexpr void imag(T value) { imag_ = value; }

  friend constexpr complex operator+(complex a) { return a; }
  friend constexpr complex operator-(complex a) { return {-a.real_, -a.imag_}; }
  friend constexpr bool operator==(complex a, complex b) { return a.real_ == b.real_ && a.imag_ == b.imag_; }
  friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }

// The compiler's own complex type follows C's rules for infinities, as libcu++ does.
#define ROCM_ENV_ARITHMETIC(sign)                                                                          \
  friend constexpr complex operator sign(complex a, complex b) { return of(a.native() sign b.native()); }  \
  friend constexpr complex operator sign(complex a, T b) { return of(a.native() sign b); }                 \
  friend constexpr complex operator sign(T a, complex b) { return of(a sign b.native()); }                 \
  template <class Other>                                                                                   \
  constexpr complex& operator sign##=(const Other& other) {                                                \
    return *this = *this sign conditional_t<is_arithmetic_v<Other>, T, complex>(other);                    \
  }
  ROCM_ENV_ARITHMETIC(+)
  ROCM_ENV_ARITHMETIC(-)
  ROCM_ENV_ARITHMETIC(*)
  ROCM_ENV_ARITHMETIC(/)
#undef ROCM_ENV_ARITHMETIC

 private:
  using Native = conditional_t<is_same_v<T, float>, _Complex float, _Complex double>;
  constexpr Native native() const { return Native{real_, imag_}; }
  static constexpr complex of(Native value) { return {__real__ value, __imag__ value}; }

  T real_, imag_;
};

// std's functions of real numbers stay visible beside these.
#define ROCM_ENV_OF_COMPLEX(Result, name) \
  using ::std::name;                      \
  template <class T>                      \
  ROCM_ENV_LIBCU constexpr Result name(const complex<T>& z)

ROCM_ENV_OF_COMPLEX(T, real) { return z.real(); }
ROCM_ENV_OF_COMPLEX(T, imag) { return z.imag(); }
ROCM_ENV_OF_COMPLEX(T, abs) { return ::std::hypot(z.real(), z.imag()); }
ROCM_ENV_OF_COMPLEX(T, arg) { return ::std::atan2(z.imag(), z.real()); }
ROCM_ENV_OF_COMPLEX(T, norm) { return z.real() * z.real() + z.imag() * z.imag(); }
ROCM_ENV_OF_COMPLEX(complex<T>, conj) { return {z.real(), -z.imag()}; }

template <class T>
ROCM_ENV_LIBCU complex<T> polar(const T& size, const T& angle = T()) {
  return {size * ::std::cos(angle), size * ::std::sin(angle)};
}

template <class T>
constexpr complex<T> times_i(const complex<T>& z) {
  return {-z.imag(), z.real()};
}

ROCM_ENV_OF_COMPLEX(complex<T>, exp) {
  return z.imag() == 0 ? complex<T>(::std::exp(z.real()), z.imag()) : libcu_std::polar(::std::exp(z.real()), z.imag());
}
ROCM_ENV_OF_COMPLEX(complex<T>, log) { return {::std::log(abs(z)), arg(z)}; }
ROCM_ENV_OF_COMPLEX(complex<T>, log10) { return log(z) / ::std::log(T(10)); }
ROCM_ENV_OF_COMPLEX(complex<T>, sqrt) { return libcu_std::polar(::std::sqrt(abs(z)), arg(z) / 2); }
ROCM_ENV_OF_COMPLEX(complex<T>, sinh) { return {::std::sinh(z.real()) * ::std::cos(z.imag()), ::std::cosh(z.real()) * ::std::sin(z.imag())}; }
ROCM_ENV_OF_COMPLEX(complex<T>, cosh) { return {::std::cosh(z.real()) * ::std::cos(z.imag()), ::std::sinh(z.real()) * ::std::sin(z.imag())}; }
ROCM_ENV_OF_COMPLEX(complex<T>, tanh) {
  const T rising = ::std::sinh(2 * z.real()), divisor = ::std::cosh(2 * z.real()) + ::std::cos(2 * z.imag());
  return {::std::isinf(rising) ? ::std::copysign(T(1), rising) : rising / divisor, ::std::sin(2 * z.imag()) / divisor};
}
ROCM_ENV_OF_COMPLEX(complex<T>, sin) { return -times_i(sinh(times_i(z))); }
ROCM_ENV_OF_COMPLEX(complex<T>, cos) { return cosh(times_i(z)); }
ROCM_ENV_OF_COMPLEX(complex<T>, tan) { return -times_i(tanh(times_i(z))); }
#undef ROCM_ENV_OF_COMPLEX

using ::std::pow;
template <class T, class Exponent>
ROCM_ENV_LIBCU complex<T> pow(const complex<T>& z, const Exponent& exponent) {
  return exp(complex<T>(exponent) * log(z));
}

}  // namespace rocm_env::libcu_std
