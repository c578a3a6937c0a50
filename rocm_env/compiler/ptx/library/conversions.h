// mov and cvt.
#pragma once

#include "floats.h"

namespace ptx {

template <Mnemonic M, class T>
PTX_INLINE void mov(T& d, T a) {
  d = a;
}

template <Mnemonic M, class To, class From>
PTX_INLINE void repack(To& d, From a) {
  d = __builtin_bit_cast(To, a);
}

template <class T>
PTX_INLINE T whole(T value, Rounding mode) {
  return mode == Rounding::zero   ? __builtin_elementwise_trunc(value)
         : mode == Rounding::down ? __builtin_elementwise_floor(value)
         : mode == Rounding::up   ? __builtin_elementwise_ceil(value)
                                  : __builtin_elementwise_roundeven(value);
}

// With or without .sat, a value outside the range gives the nearest integer within it.
template <class To, class From>
PTX_INLINE To to_integer(From value) {
  if (is_nan(value)) return sizeof(To) == 8 || sizeof(From) == 8 ? To(1ul << (width<To> - 1)) : To(0);
  return value <= From(lowest<To>) ? lowest<To> : value >= From(highest<To>) ? highest<To> : To(value);
}

template <Mnemonic M, class To, class From>
PTX_INLINE To to_float(From value) {
  if constexpr (same<From, f64> && sizeof(To) < 8 && !M.has("sat")) {
    // Only here does a NaN keep its sign and the start of its payload.
    using F = Format<To>;
    const Bits<To> payload = (bits_of(value) >> (52 - F::fraction_bits) | F::least_normal / 2) & (F::least_normal - 1);
    if (is_nan(value)) return read<To>((sign_of(value) ? F::sign : 0) | F::infinity | payload);
  }
  To result = converted<To>(value, rounding<M>);
  if (M.has("satfinite") && !is_nan(result)) result = read<To>(sign_of(result) | lesser(magnitude(result), Format<To>::largest));
  // .ftz concerns f32 alone.
  if constexpr (M.has("ftz") && !same<To, f32>) return M.has("sat") ? finished<"sat">(result) : finished<"">(result);
  else return finished<M>(result);
}

template <Mnemonic M, class To, class From>
PTX_INLINE void cvt(To& d, From a) {
  if constexpr (same<From, f32> && !same<To, f16>) a = flushed<M.has("ftz")>(a);
  if constexpr (is_integer<To> && is_integer<From>) d = M.has("sat") ? saturated<To>(a) : To(a);
  else if constexpr (is_integer<To>) d = to_integer<To>(whole(widened(a), rounding<M>));
  else if constexpr (M.has("rni", "rzi", "rmi", "rpi")) d = to_float<M, To>(whole(widened(a), rounding<M>));
  else if constexpr (same<From, bf16> && same<To, f32>) d = widened(a);
  else if constexpr (same<To, From> && sizeof(To) > 2 && !M.has("ftz", "sat")) d = a;
  else d = to_float<M, To>(a);
}

template <Mnemonic M, class To>
PTX_INLINE void cvt_pair(Packed<To, 2>& d, f32 high, f32 low) {
  d = pair(to_float<M, To>(low), to_float<M, To>(high));
}

template <Mnemonic M, class To, class From>
PTX_INLINE void cvt_pair(Packed<To, 2>& d, Packed<From, 2> a) {
  cvt_pair<M>(d, widened(a[1]), widened(a[0]));
}

template <Mnemonic M>
PTX_INLINE void cvt_tf32(tf32& d, f32 a) {
  const u32 size = (is_finite(a) ? magnitude(a) + 0x1000 : magnitude(a)) & 0xffffe000;
  d.bits = sign_of(a) | (M.has("satfinite") && size > Format<f32>::largest ? size - 0x2000 : size);
}

template <Mnemonic M>
PTX_INLINE void cvt_pack(u32& d, s32 high, s32 low, u32 above = 0) {
  constexpr int size = M.has("u2", "s2") ? 2 : M.has("u4", "s4") ? 4 : M.has("u8", "s8") ? 8 : 16;
  constexpr s32 mask = (1 << size) - 1, most = mask >> M.has("s2", "s4", "s8", "s16");
  const auto field = [](s32 value) { return u32(greater(most - mask, lesser(value, most)) & mask); };
  d = (above << size | field(high)) << size | field(low);
}

}  // namespace ptx
