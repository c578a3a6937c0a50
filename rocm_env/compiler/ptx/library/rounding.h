// Floating-point formats, and rounding into them in software.
//
// AMD GPUs keep the rounding mode in a register of the wave, which the compiler assumes never changes.
#pragma once

#include "values.h"

namespace ptx {

template <int ExponentBits, int FractionBits>
struct Layout {
  using Word = Unsigned<(1 + ExponentBits + FractionBits) / 8>;
  static constexpr int fraction_bits = FractionBits, bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr Word sign = Word(1) << (ExponentBits + FractionBits), nan = sign - 1;
  static constexpr Word least_normal = Word(1) << FractionBits, one = Word(bias) << FractionBits;
  // e4m3 has no infinity, and only one NaN of each sign.
  static constexpr Word largest = ExponentBits == 4 ? nan - 1 : nan - least_normal;
  static constexpr Word infinity = largest + (ExponentBits != 4);
};
template <class T>
struct Format;
template <>
struct Format<f32> : Layout<8, 23> {};
template <>
struct Format<f64> : Layout<11, 52> {};
template <int ExponentBits, int FractionBits>
struct Format<SmallFloat<ExponentBits, FractionBits>> : Layout<ExponentBits, FractionBits> {};

template <class T>
PTX_INLINE Bits<T> magnitude(T value) {
  return bits_of(value) & Format<T>::nan;
}
template <class T>
PTX_INLINE Bits<T> sign_of(T value) {
  return bits_of(value) & Format<T>::sign;
}
template <class T>
PTX_INLINE bool is_nan(T value) {
  if constexpr (sizeof(T) > 2) return value != value;
  else return magnitude(value) > Format<T>::infinity;
}
template <class T>
PTX_INLINE bool is_finite(T value) {
  return magnitude(value) <= Format<T>::largest;
}

template <bool Wanted, class T>
PTX_INLINE T flushed(T value) {
  return Wanted && magnitude(value) < Format<T>::least_normal ? read<T>(sign_of(value)) : value;
}

// Exact. Formats of 16 bits or less become f32.
PTX_INLINE f64 widened(f64 value) { return value; }
PTX_INLINE f32 widened(f32 value) { return value; }
PTX_INLINE f32 widened(f16 value) { return __builtin_bit_cast(_Float16, value); }
PTX_INLINE f32 widened(bf16 value) { return read<f32>(u32(value.bits) << 16); }
PTX_INLINE f32 widened(tf32 value) { return read<f32>(value.bits & 0xffffe000); }
PTX_INLINE f32 widened(e5m2 value) { return widened(read<f16>(value.bits << 8)); }
PTX_INLINE f32 widened(e4m3 value) {
  return is_nan(value) ? __builtin_nanf("") : widened(read<f16>(sign_of(value) << 8 | magnitude(value) << 7)) * 256;
}

enum class Rounding { nearest, zero, down, up };

template <Mnemonic M>
constexpr Rounding rounding = M.has("rz", "rzi")   ? Rounding::zero
                              : M.has("rm", "rmi") ? Rounding::down
                              : M.has("rp", "rpi") ? Rounding::up
                                                   : Rounding::nearest;

PTX_INLINE bool rounds_outwards(Rounding mode, bool negative) {
  return mode == (negative ? Rounding::down : Rounding::up);
}

// significand * 2^exponent. Where bits were cut off, the lowest one is set.
struct Exact {
  bool negative;
  int exponent;
  u64 significand;
};

template <class T>
PTX_INLINE Exact exactly(T value) {
  if constexpr (is_integer<T>) {
    return {value < 0, 0, value < 0 ? -u64(value) : u64(value)};
  } else {
    using F = Format<T>;
    const int field = greater<int>(magnitude(value) >> F::fraction_bits, 1);
    const u64 significand = magnitude(value) - (u64(field - 1) << F::fraction_bits);
    return {sign_of(value) != 0, field - F::bias - F::fraction_bits, significand};
  }
}

template <class T>
PTX_INLINE T rounded(Exact value, Rounding mode) {
  using F = Format<T>;
  constexpr u64 half = 1ul << 63;
  const int leading = __builtin_clzg(value.significand | 1);
  const u64 significand = value.significand << leading;
  const int field = lesser(value.exponent - leading + 63 + F::bias, 2 * F::bias + 2);
  const int dropped = 63 - F::fraction_bits + greater(0, 1 - field);
  const u64 kept = dropped < 64 ? significand >> dropped : 0;
  const u64 rest = dropped <= 64 ? significand << (64 - dropped) : 1;
  const bool outwards = rounds_outwards(mode, value.negative);
  const bool next = mode == Rounding::nearest ? rest > half - (kept & 1) : rest && outwards;
  const u64 limit = mode == Rounding::nearest || outwards ? F::infinity : F::largest;
  const u64 size = lesser((u64(greater(field, 1) - 1) << F::fraction_bits) + kept + next, limit);
  return read<T>((value.significand ? size : 0) | (value.negative ? F::sign : 0));
}

// The bits of a NaN are left open.
template <class To, class From>
PTX_INLINE To converted(From value, Rounding mode = Rounding::nearest) {
  const bool nearest = mode == Rounding::nearest;
  if constexpr (is_integer<From>) {
    if constexpr (sizeof(To) > 2) {
      if (nearest || width<From> <= Format<To>::fraction_bits) return To(value);
    } else if constexpr (sizeof(From) <= 2) {
      return converted<To>(f32(value), mode);
    }
    return rounded<To>(exactly(value), mode);
  } else if constexpr (sizeof(From) <= 2) {
    return converted<To>(widened(value), mode);
  } else if constexpr (sizeof(To) >= sizeof(From)) {
    return value;
  } else {
    if constexpr (same<To, f32>) {
      if (nearest) return f32(value);
    } else if constexpr (same<To, f16> && same<From, f32>) {
      if (nearest) return __builtin_bit_cast(f16, _Float16(value));
    } else if constexpr (same<To, bf16> && same<From, f32>) {
      const u32 bits = bits_of(value);
      if (nearest) return read<bf16>(is_nan(value) ? Format<bf16>::nan : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    }
    if (is_nan(value)) return read<To>(Format<To>::nan);
    return rounded<To>(exactly(value), is_finite(value) ? mode : Rounding::nearest);
  }
}

// a * b + c for finite operands, cut to 64 bits. The sign of a zero is left open.
PTX_RARE Exact exact_fma(f64 a, f64 b, f64 c) {
  struct Term {
    bool negative;
    int exponent;
    u128 significand;
  };
  const auto leading_zeros = [](u128 bits) {
    return bits >> 64 ? __builtin_clzg(u64(bits >> 64)) : 64 + __builtin_clzg(u64(bits) | 1);
  };
  // One bit is left free at the top, for the carry.
  const auto aligned = [&](Term term) {
    const int shift = leading_zeros(term.significand) - 1;
    return Term{term.negative, term.significand ? term.exponent - shift : -9999, term.significand << shift};
  };
  const Exact x = exactly(a), y = exactly(b), z = exactly(c);
  const Term product = aligned({x.negative != y.negative, x.exponent + y.exponent, u128(x.significand) * y.significand});
  const Term addend = aligned({z.negative, z.exponent, z.significand});
  const bool product_leads =
      product.exponent != addend.exponent ? product.exponent > addend.exponent : product.significand > addend.significand;
  const Term large = product_leads ? product : addend, small = product_leads ? addend : product;
  const int gap = lesser(large.exponent - small.exponent, 127);
  const u128 cut = small.significand >> gap | (small.significand >> gap << gap != small.significand);
  const u128 sum = large.negative == small.negative ? large.significand + cut : large.significand - cut;
  const int shift = leading_zeros(sum);
  return {large.negative, large.exponent - shift + 64, u64(sum << shift >> 64) | (u64(sum << shift) != 0)};
}

template <class T>
PTX_INLINE T rounded_fma(T a, T b, T c, Rounding mode) {
  const f64 x = widened(a), y = widened(b), z = widened(c);
  if (!is_finite(x) || !is_finite(y) || !is_finite(z)) return converted<T>(__builtin_fma(x, y, z));
  Exact sum = exact_fma(x, y, z);
  const bool product_is_negative = sign_of(x) != sign_of(y), addend_is_negative = sign_of(z);
  if (!sum.significand) sum.negative = product_is_negative == addend_is_negative ? addend_is_negative : mode == Rounding::down;
  return rounded<T>(sum, mode);
}

// Moves a result that was rounded to nearest by one step, if the mode wants its neighbour.
// `excess` has the sign of |result| - |exact result|.
template <class T>
PTX_INLINE T redirected(T nearest, int excess, Rounding mode) {
  const bool outwards = rounds_outwards(mode, sign_of(nearest));
  return read<T>(bits_of(nearest) + (outwards && excess < 0) - (!outwards && excess > 0));
}

// The sign of |a * b| - |c|.
PTX_INLINE int product_excess(f64 a, f64 b, f64 c) {
  if (!is_finite(a)) return 1;
  const Exact difference = exact_fma(__builtin_fabs(a), __builtin_fabs(b), -__builtin_fabs(c));
  return !difference.significand ? 0 : difference.negative ? -1 : 1;
}

}  // namespace ptx
