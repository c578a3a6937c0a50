// Comparisons, and choices that depend on them.
#pragma once

#include "bits.h"
#include "floats.h"

namespace ptx {

template <Mnemonic M, class T>
PTX_INLINE bool holds(T a, T b) {
  const bool less = a < b, equal = a == b, more = a > b;
  return (less && M.has("ne", "neu", "lt", "ltu", "lo", "le", "leu", "ls", "num")) ||
         (equal && M.has("eq", "equ", "le", "leu", "ls", "ge", "geu", "hs", "num")) ||
         (more && M.has("ne", "neu", "gt", "gtu", "hi", "ge", "geu", "hs", "num")) ||
         ((a != a || b != b) && M.has("equ", "neu", "ltu", "leu", "gtu", "geu", "nan"));
}

template <Mnemonic M, class T>
PTX_INLINE bool compared(T a, T b) {
  if constexpr (is_integer<T>) return holds<M>(a, b);
  else return holds<M>(widened(flushed<M.has("ftz")>(a)), widened(flushed<M.has("ftz")>(b)));
}

// The second result is the opposite of the first, or for pairs that of their upper halves.
template <Mnemonic M, class T>
PTX_INLINE void setp(pred& p, pred& q, T a, T b, pred other = false) {
  if constexpr (is_packed<T>) p = compared<M>(a[0], b[0]), q = compared<M>(a[1], b[1]);
  else p = compared<M>(a, b), q = !p;
  p = combined<M>(p, other), q = combined<M>(q, other);
}

template <class T>
constexpr u32 truth = Format<T>::one;
template <class T>
  requires is_integer<T>
constexpr u32 truth<T> = ~0u;
template <class T>
constexpr u32 truth<Packed<T, 2>> = Format<T>::one * 0x10001u;

template <Mnemonic M, class Result, class T>
PTX_INLINE void set(Result& d, T a, T b, pred other = false) {
  pred p, q;
  setp<M>(p, q, a, b, other);
  d = read<Result>(truth<Result> & ((p ? 0xffff : 0) | ((is_packed<T> ? q : p) ? 0xffff0000 : 0)));
}

template <Mnemonic M, class T>
PTX_INLINE void selp(T& d, T a, T b, pred takes_a) {
  d = takes_a ? a : b;
}

template <Mnemonic M, class T, class Test>
PTX_INLINE void slct(T& d, T a, T b, Test test) {
  if constexpr (M.has("ftz")) test = flushed<true>(test);
  d = test >= 0 ? a : b;
}

}  // namespace ptx
