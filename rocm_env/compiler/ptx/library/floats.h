// Floating-point arithmetic in f16, bf16, f32 and f64, and on pairs of the first two.
#pragma once

#include "rounding.h"

namespace ptx {

// What .ftz, .sat and .relu do to a result. NVIDIA's GPUs give one NaN only, except in f64.
template <Mnemonic M, class T>
PTX_INLINE T finished(T value) {
  using F = Format<T>;
  value = flushed<M.has("ftz")>(value);
  if (M.has("sat")) return read<T>(is_nan(value) || sign_of(value) ? 0 : lesser(bits_of(value), F::one));
  if (is_nan(value)) return same<T, f64> ? value : read<T>(F::nan);
  return M.has("relu") && sign_of(value) ? read<T>(0) : value;
}

template <Mnemonic M, class T>
PTX_INLINE Packed<T, 2> finished(Packed<T, 2> value) {
  if constexpr (M.has("ftz", "sat", "relu")) {
    return pair(finished<M>(value[0]), finished<M>(value[1]));
  } else {
    using Lanes = Native<s16, 2>;
    const Lanes bits = read<Lanes>(value.bits), nan = s16(Format<T>::nan);
    const Lanes is_nan = (s16(Format<T>::infinity) - (bits & nan)) >> 15;
    return {bits_of((is_nan & nan) | (~is_nan & bits))};
  }
}

template <bool Wanted, class T>
PTX_INLINE Packed<T, 2> flushed(Packed<T, 2> value) {
  return Wanted ? pair(flushed<true>(value[0]), flushed<true>(value[1])) : value;
}

// Applies `operation` to one value of each operand, or to both halves of pairs.
template <class Operation, class T, class... Others>
PTX_INLINE T each(Operation operation, T first, Others... others) {
  if constexpr (is_packed<T>) return pair(operation(first[0], others[0]...), operation(first[1], others[1]...));
  else return operation(first, others...);
}

template <class T>
constexpr bool is_half = same<T, f16> || same<T, Packed<f16, 2>>;

template <class T>
PTX_INLINE auto native(T value) {
  if constexpr (is_half<T>) return read<Either<is_packed<T>, Native<_Float16, 2>, _Float16>>(value.bits);
  else return widened(value);
}

template <class T, class Result>
PTX_INLINE T from_native(Result value) {
  if constexpr (is_half<T>) return read<T>(bits_of(value));
  else return converted<T>(value);
}

// f32 has more than twice bf16's digits, so rounding a sum or a product twice does no harm.
template <Mnemonic M, class T>
PTX_INLINE T sum_or_product(T a, T b) {
  if constexpr (is_packed<T> && !is_half<T>) {
    return pair(sum_or_product<M>(a[0], b[0]), sum_or_product<M>(a[1], b[1]));
  } else if constexpr (rounding<M> == Rounding::nearest) {
    return from_native<T>(M.has("add") ? native(a) + native(b) : M.has("sub") ? native(a) - native(b) : native(a) * native(b));
  } else if constexpr (M.has("mul")) {
    return rounded_fma(a, b, read<T>(sign_of(a) ^ sign_of(b)), rounding<M>);
  } else {
    return rounded_fma(a, T(1), M.has("sub") ? -b : b, rounding<M>);
  }
}

template <class T>
PTX_INLINE T doubled(T value) {
  return sum_or_product<"add">(value, value);
}

// .ftz rounds as if exponents had no end. So it also flushes some results that reach the least normal value
// through the wider spacing of subnormals. `twice` computes the result on operands that double it.
template <Mnemonic M, class T, class Twice>
PTX_INLINE T without_false_normal(T result, Twice twice) {
  constexpr auto least = Format<T>::least_normal;
  const bool is_false = M.has("ftz") && __builtin_expect(magnitude(result) == least, false) && magnitude(twice()) < 2 * least;
  return is_false ? read<T>(sign_of(result)) : result;
}

template <Mnemonic M, class T>
PTX_INLINE void arithmetic(T& d, T a, T b) {
  a = flushed<M.has("ftz")>(a), b = flushed<M.has("ftz")>(b);
  const auto product = []<class One>(One x, One y) {
    return without_false_normal<M>(sum_or_product<M>(x, y), [&] { return sum_or_product<M>(doubled(x), y); });
  };
  if constexpr (M.has("mul") && M.has("ftz")) d = finished<M>(each(product, a, b));
  else d = finished<M>(sum_or_product<M>(a, b));
}

// The product is exact in f32. The sum is rounded to odd there, so that the second rounding is the only one.
PTX_INLINE bf16 fused(bf16 a, bf16 b, bf16 c) {
  const f32 product = widened(a) * widened(b), addend = widened(c), sum = product + addend;
  const bool underflows = __builtin_fabsf(product) < 0x1p-100f && magnitude(a) && magnitude(b);
  if (__builtin_expect(underflows || !is_finite(sum), false)) return rounded_fma(a, b, c, Rounding::nearest);
  const bool product_leads = magnitude(product) > magnitude(addend);
  const f32 error = (product_leads ? addend : product) - (sum - (product_leads ? product : addend));
  return converted<bf16>(error == 0 ? sum : read<f32>((bits_of(sum) - (sign_of(error) != sign_of(sum))) | 1));
}

template <Mnemonic M, class T>
PTX_INLINE T multiplied_and_added(T a, T b, T c) {
  if constexpr (M.has("bf16", "bf16x2")) return each(fused, a, b, c);
  else if constexpr (rounding<M> != Rounding::nearest) return rounded_fma(a, b, c, rounding<M>);
  else return from_native<T>(__builtin_elementwise_fma(native(a), native(b), native(c)));
}

template <Mnemonic M, class T>
PTX_INLINE void fma(T& d, T a, T b, T c) {
  a = flushed<M.has("ftz")>(a), b = flushed<M.has("ftz")>(b), c = flushed<M.has("ftz")>(c);
  const auto one = []<class One>(One x, One y, One z) {
    return without_false_normal<M>(multiplied_and_added<M>(x, y, z), [&] { return multiplied_and_added<M>(doubled(x), y, doubled(z)); });
  };
  if constexpr (M.has("ftz")) d = finished<M>(each(one, a, b, c));
  else d = finished<M>(multiplied_and_added<M>(a, b, c));
}

template <Mnemonic M, class T>
PTX_INLINE T quotient(T a, T b) {
  const T nearest = a / b;
  if (rounding<M> == Rounding::nearest || !is_finite(a) || !is_finite(b) || b == 0) return nearest;
  return redirected(nearest, product_excess(nearest, b, a), rounding<M>);
}

template <Mnemonic M, class T>
PTX_INLINE void divide(T& d, T a, T b) {
  a = flushed<M.has("ftz")>(a), b = flushed<M.has("ftz")>(b);
  // The reciprocal of a divisor above 2^126 is flushed to zero.
  if constexpr (M.has("approx")) d = __builtin_fabsf(b) > 0x1p126f ? a * read<f32>(sign_of(b)) : a / b;
  else d = without_false_normal<M>(quotient<M>(a, b), [&] { return quotient<M>(a + a, b); });
  d = finished<M>(d);
}

template <Mnemonic M, class T>
PTX_INLINE void rcp(T& d, T a) {
  divide<M>(d, T(1), a);
}

template <Mnemonic M, class T>
PTX_INLINE void sqrt(T& d, T a) {
  a = flushed<M.has("ftz")>(a);
  d = __builtin_elementwise_sqrt(a);
  if (rounding<M> != Rounding::nearest && is_finite(d)) d = redirected(d, product_excess(d, d, a), rounding<M>);
  d = finished<M>(d);
}

template <Mnemonic M, class T>
PTX_INLINE void change_sign(T& d, T a) {
  const auto changed = []<class One>(One value) {
    return read<One>(M.has("abs") ? magnitude(value) : bits_of(value) ^ Format<One>::sign);
  };
  d = finished<M>(each(changed, a));
}

template <Mnemonic M, class T>
PTX_INLINE void copysign(T& d, T sign, T size) {
  d = read<T>(sign_of(sign) | magnitude(size));
}

// As an integer that sorts as the value does, with -0 below +0.
template <class T>
PTX_INLINE Bits<T> rank(T value) {
  return sign_of(value) ? ~bits_of(value) : bits_of(value) | Format<T>::sign;
}

template <Mnemonic M, class T>
PTX_INLINE void extreme(T& d, T a, T b) {
  const auto chosen = []<class One>(One x, One y) {
    const Bits<One> sign = M.has("xorsign") ? sign_of(x) ^ sign_of(y) : 0;
    if (M.has("abs")) x = read<One>(magnitude(x)), y = read<One>(magnitude(y));
    const bool takes_x = is_nan(x) ? M.has("NaN") : is_nan(y) ? !M.has("NaN") : (rank(x) < rank(y)) == M.has("min");
    return read<One>(bits_of(takes_x ? x : y) | sign);
  };
  d = finished<M>(each(chosen, a, b));
}

template <Mnemonic M, class T>
PTX_INLINE void testp(pred& d, T a) {
  const bool subnormal = magnitude(a) && magnitude(a) < Format<T>::least_normal;
  d = M.has("finite")       ? is_finite(a)
      : M.has("infinite")   ? magnitude(a) == Format<T>::infinity
      : M.has("number")     ? !is_nan(a)
      : M.has("notanumber") ? is_nan(a)
      : M.has("subnormal")  ? subnormal
                            : is_finite(a) && !subnormal;
}

PTX_INLINE f32 hyperbolic_tangent(f32 x) {
  const f32 size = __builtin_fabsf(x), square = x * x;
  const f32 near_zero = size + size * square * (-1.f / 3 + square * (2.f / 15 - square * (17.f / 315)));
  const f32 elsewhere = 1 - 2 * __builtin_amdgcn_rcpf(__builtin_amdgcn_exp2f(size * 2.88539008f) + 1);
  return __builtin_copysignf(size < 0.25f ? near_zero : elsewhere, x);
}

// The hardware's own functions flush subnormals. LLVM's scale them first.
template <Mnemonic M>
PTX_INLINE f32 estimate(f32 x) {
  constexpr bool flushes = M.has("ftz");
  if constexpr (M.has("sin", "cos")) {
    const f32 turns = x * 0.159154943f, nearby = turns - __builtin_rintf(turns);
    return M.has("sin") ? (x == 0 ? x : __builtin_amdgcn_sinf(nearby)) : __builtin_amdgcn_cosf(nearby);
  }
  if (M.has("ex2")) return flushes ? __builtin_amdgcn_exp2f(x) : __builtin_exp2f(x);
  if (M.has("lg2")) return flushes ? __builtin_amdgcn_logf(x) : __builtin_log2f(x);
  if (M.has("rcp")) return flushes ? __builtin_amdgcn_rcpf(x) : 1 / x;
  if (M.has("sqrt")) return flushes ? __builtin_amdgcn_sqrtf(x) : __builtin_sqrtf(x);
  if (M.has("tanh")) return hyperbolic_tangent(x);
  const bool scales = !flushes && __builtin_fabsf(x) < 0x1p-126f;
  return __builtin_amdgcn_rsqf(scales ? x * 0x1p24f : x) * (scales ? 0x1p12f : 1);
}

// With .ftz, the GPU reads and writes only the upper word of an f64.
template <Mnemonic M>
PTX_INLINE f64 estimate(f64 x) {
  constexpr u64 kept = M.has("ftz") ? ~0ul << 32 : ~0ul;
  x = read<f64>(bits_of(x) & kept);
  return read<f64>(bits_of(1 / (M.has("rcp") ? x : __builtin_sqrt(x))) & kept);
}

template <Mnemonic M, class T>
PTX_INLINE void approximate(T& d, T a) {
  const auto estimated = []<class One>(One x) { return converted<One>(estimate<M>(widened(x))); };
  d = finished<M>(each(estimated, flushed<M.has("ftz")>(a)));
}

}  // namespace ptx
