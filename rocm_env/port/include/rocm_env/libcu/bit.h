// <bit>, which libcu++ has in C++17 too.
#pragma once

#include "namespaces.h"

namespace rocm_env::libcu_std {

template <class To, class From>
constexpr To bit_cast(const From& value) {
  return __builtin_bit_cast(To, value);
}

#define ROCM_ENV_ON_BITS(Result, name, ...) \
  template <class T, int Width = 8 * sizeof(T)> \
  constexpr enable_if_t<is_unsigned_v<T>, Result> name(T value, ##__VA_ARGS__)

ROCM_ENV_ON_BITS(int, popcount) { return __builtin_popcountg(value); }
ROCM_ENV_ON_BITS(int, countl_zero) { return __builtin_clzg(value, Width); }
ROCM_ENV_ON_BITS(int, countr_zero) { return __builtin_ctzg(value, Width); }
ROCM_ENV_ON_BITS(int, countl_one) { return countl_zero(T(~value)); }
ROCM_ENV_ON_BITS(int, countr_one) { return countr_zero(T(~value)); }
ROCM_ENV_ON_BITS(int, bit_width) { return Width - countl_zero(value); }
ROCM_ENV_ON_BITS(bool, has_single_bit) { return popcount(value) == 1; }
ROCM_ENV_ON_BITS(T, bit_floor) { return value ? T(1) << (bit_width(value) - 1) : 0; }
ROCM_ENV_ON_BITS(T, bit_ceil) { return value > 1 ? T(2) << (bit_width(T(value - 1)) - 1) : 1; }
ROCM_ENV_ON_BITS(T, rotl, int count) { return value << (count & (Width - 1)) | value >> (-unsigned(count) & (Width - 1)); }
ROCM_ENV_ON_BITS(T, rotr, int count) { return rotl(value, -unsigned(count)); }
#undef ROCM_ENV_ON_BITS

template <class T>
constexpr T byteswap(T value) {
  return T(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
}

}  // namespace rocm_env::libcu_std
