// Logic, shifts and bit fields. No shift here goes past its type's width, which C++ leaves undefined.
#pragma once

#include "values.h"

namespace ptx {

template <Mnemonic M, class T>
PTX_INLINE T combined(T a, T b) {
  return T(M.has("and") ? a & b : M.has("or") ? a | b : a ^ b);
}

template <Mnemonic M, class T>
PTX_INLINE void logic(T& d, T a, T b) {
  d = combined<M>(a, b);
}

template <Mnemonic M, class T>
PTX_INLINE void invert(T& d, T a) {
  if constexpr (same<T, pred>) d = !a;
  else d = T(~a);
}

template <Mnemonic M, class T>
PTX_INLINE void cnot(T& d, T a) {
  d = !a;
}

PTX_INLINE u32 choose_bits(u32 mask, u32 set, u32 clear) { return (mask & set) | (~mask & clear); }

template <Mnemonic M>
PTX_INLINE void lop3(u32& d, u32 a, u32 b, u32 c, u8 table) {
  u32 by_c[4];
  PTX_UNROLLED (int i = 0; i < 4; ++i) by_c[i] = choose_bits(c, -(table >> (2 * i + 1) & 1), -(table >> 2 * i & 1));
  d = choose_bits(a, choose_bits(b, by_c[3], by_c[2]), choose_bits(b, by_c[1], by_c[0]));
}

template <class T>
PTX_INLINE T shifted_left(T value, u32 count) {
  return count < width<T> ? T(Bits<T>(value) << count) : T(0);
}

template <class T>
PTX_INLINE T shifted_right(T value, u32 count) {
  return count < width<T> ? T(value >> count) : T(value < 0 ? -1 : 0);
}

template <class T>
PTX_INLINE T low_ones(u32 count) {
  return T(~shifted_left(T(-1), count));
}

template <Mnemonic M, class T>
PTX_INLINE void shl(T& d, T a, u32 count) {
  d = shifted_left(a, count);
}

template <Mnemonic M, class T>
PTX_INLINE void shr(T& d, T a, u32 count) {
  d = shifted_right(a, count);
}

template <Mnemonic M>
PTX_INLINE u32 up_to_32(u32 count) {
  return M.has("clamp") ? lesser(count, 32u) : count & 31;
}

template <Mnemonic M>
PTX_INLINE void shf(u32& d, u32 low, u32 high, u32 count) {
  const u64 both = u64(high) << 32 | low;
  d = M.has("l") ? both << up_to_32<M>(count) >> 32 : both >> up_to_32<M>(count);
}

// Each mode is four selectors of the general form, of which the operand's low bits choose one.
template <Mnemonic M>
constexpr u64 byte_selectors = M.has("f4e")    ? 0x6543'5432'4321'3210
                               : M.has("b4e")  ? 0x0123'7012'6701'5670
                               : M.has("rc8")  ? 0x3333'2222'1111'0000
                               : M.has("ecl")  ? 0x3333'3222'3211'3210
                               : M.has("ecr")  ? 0x3210'2210'1110'0000
                               : M.has("rc16") ? 0x3232'1010'3232'1010
                                               : 0;

template <Mnemonic M>
PTX_INLINE void prmt(u32& d, u32 a, u32 b, u32 selector) {
  if (byte_selectors<M>) selector = byte_selectors<M> >> 16 * (selector & 3);
  u32 spread = 0;
  PTX_UNROLLED (int i = 0; i < 4; ++i) spread |= (selector >> 4 * i & 15) << 8 * i;
  const u32 bytes = __builtin_amdgcn_perm(b, a, spread & 0x07070707);
  // Bit 3 of a selector asks for the byte's sign in all eight bits.
  d = choose_bits((spread >> 3 & 0x01010101) * 0xff, (bytes >> 7 & 0x01010101) * 0xff, bytes);
}

template <Mnemonic M, class T>
PTX_INLINE void popc(u32& d, T a) {
  d = __builtin_popcountg(a);
}

template <Mnemonic M, class T>
PTX_INLINE void clz(u32& d, T a) {
  d = __builtin_clzg(a, width<T>);
}

template <Mnemonic M, class T>
PTX_INLINE void brev(T& d, T a) {
  d = __builtin_elementwise_bitreverse(a);
}

template <Mnemonic M, class T>
PTX_INLINE void bfind(u32& d, T a) {
  const u32 leading = __builtin_clzg(Bits<T>(a < 0 ? ~a : a), width<T>);
  d = leading == width<T> ? ~0u : M.has("shiftamt") ? leading : width<T> - 1 - leading;
}

template <Mnemonic M>
PTX_INLINE void fns(u32& d, u32 mask, u32 base, s32 offset) {
  d = offset == lowest<s32> ? 0 : ~0u;
  u32 remaining = offset < 0 ? -u32(offset) : offset;
  if (!offset && shifted_right(mask, base) & 1) d = base;
  for (u32 place = base; remaining && place < 32; place += offset < 0 ? -1 : 1) {
    if (mask >> place & 1 && !--remaining) d = place;
  }
}

template <class T>
PTX_INLINE T extended(T value, u32 length) {
  const u32 spare = width<T> - lesser<u32>(length, width<T>);
  return shifted_right(shifted_left(value, spare), spare);
}

// PTX says that eight bits of a position or a length count. For 64-bit values the GPU reads them all.
template <class T>
constexpr u32 position_bits = sizeof(T) == 8 ? ~0u : 255;

template <Mnemonic M, class T>
PTX_INLINE void bfe(T& d, T a, u32 start, u32 length) {
  d = extended(shifted_right(a, start & position_bits<T>), length & position_bits<T>);
}

template <Mnemonic M, class T>
PTX_INLINE void bfi(T& d, T field, T base, u32 start, u32 length) {
  const T mask = shifted_left(low_ones<T>(length & position_bits<T>), start & position_bits<T>);
  d = (base & ~mask) | (shifted_left(field, start & position_bits<T>) & mask);
}

template <Mnemonic M, class T>
PTX_INLINE void szext(T& d, T a, u32 length) {
  d = extended(a, up_to_32<M>(length));
}

template <Mnemonic M>
PTX_INLINE void bmsk(u32& d, u32 start, u32 length) {
  d = shifted_left(low_ones<u32>(up_to_32<M>(length)), up_to_32<M>(start));
}

}  // namespace ptx
