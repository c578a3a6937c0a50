// cuda::std::numeric_limits, which also knows half and bfloat16.
#pragma once

#include <limits>

#include "namespaces.h"

struct __half;
struct __hip_bfloat16;

namespace rocm_env::libcu_std {

template <class T, int FractionBits>
struct SixteenBitLimits : ::std::numeric_limits<float> {
  static constexpr int bias = (1 << (14 - FractionBits)) - 1, infinite = 0x8000 - (1 << FractionBits);
  static constexpr int digits = FractionBits + 1, digits10 = FractionBits * 3 / 10, max_digits10 = digits * 3 / 10 + 2;
  static constexpr int min_exponent = 2 - bias, max_exponent = bias + 1;
  static constexpr int min_exponent10 = -((bias - 1) * 3 / 10), max_exponent10 = max_exponent * 3 / 10;

  static constexpr T with_bits(unsigned short bits) { return __builtin_bit_cast(T, bits); }
  static constexpr T min() { return with_bits(1 << FractionBits); }
  static constexpr T max() { return with_bits(infinite - 1); }
  static constexpr T lowest() { return with_bits(0x8000 | (infinite - 1)); }
  static constexpr T epsilon() { return with_bits((bias - FractionBits) << FractionBits); }
  static constexpr T round_error() { return with_bits((bias - 1) << FractionBits); }
  static constexpr T infinity() { return with_bits(infinite); }
  static constexpr T quiet_NaN() { return with_bits(infinite | 1 << (FractionBits - 1)); }
  static constexpr T signaling_NaN() { return with_bits(infinite | 1 << (FractionBits - 2)); }
  static constexpr T denorm_min() { return with_bits(1); }
};

template <class T>
struct numeric_limits
    : conditional_t<is_same_v<remove_cv_t<T>, __half> || is_same_v<remove_cv_t<T>, __hip_bfloat16>,
                    SixteenBitLimits<remove_cv_t<T>, is_same_v<remove_cv_t<T>, __half> ? 10 : 7>, ::std::numeric_limits<T>> {};

}  // namespace rocm_env::libcu_std
