// The video instructions, on whole operands: those that select bytes or halves of a register are not translated.
#pragma once

#include "comparisons.h"
#include "integers.h"

namespace ptx {

template <Mnemonic M>
PTX_INLINE s64 video_operation(s64 a, s64 b) {
  if (M.has("vadd", "vadd2", "vadd4")) return a + b;
  if (M.has("vsub", "vsub2", "vsub4")) return a - b;
  if (M.has("vabsdiff", "vabsdiff2", "vabsdiff4")) return greater(a, b) - lesser(a, b);
  if (M.has("vmin", "vmin2", "vmin4")) return lesser(a, b);
  if (M.has("vmax", "vmax2", "vmax4")) return greater(a, b);
  if (M.has("vavrg2", "vavrg4")) return (a + b + (a + b >= 0)) >> 1;
  if (M.has("vshl")) return u64(a) << up_to_32<M>(b);
  if (M.has("vshr")) return a >> up_to_32<M>(b);
  return holds<M>(a, b);
}

template <Mnemonic M, class T, class A, class B>
PTX_INLINE void video(T& d, A a, B b, T c = 0) {
  const s64 result = video_operation<M>(a, b);
  // Whatever PTX says, the GPU lets an unsigned result that is too large wrap.
  d = M.has("sat")   ? (is_signed<T> ? saturated<T>(result) : T(greater<s64>(result, 0)))
      : M.has("min") ? T(lesser<s64>(result, c))
      : M.has("max") ? T(greater<s64>(result, c))
                     : T(u64(result) + u64(c));
}

template <Mnemonic M, class T, class A, class B>
PTX_INLINE void video_parts(T& d, A a, B b, T c) {
  constexpr int size = M.has("vadd2", "vsub2", "vavrg2", "vabsdiff2", "vmin2", "vmax2", "vset2") ? 16 : 8;
  constexpr s32 mask = (1 << size) - 1, most = mask >> is_signed<T>;
  u32 total = M.has("add") ? c : 0;
  PTX_UNROLLED (int i = 0; i < 32 / size; ++i) {
    s32 result = video_operation<M>(s32(part<size>(a, i)), s32(part<size>(b, i)));
    if (M.has("sat")) result = greater(most - mask, lesser(result, most));
    total += M.has("add") ? result : u32(result & mask) << size * i;
  }
  d = total;
}

}  // namespace ptx
