// mma on AMD's matrix units: MFMA on gfx90a, gfx942 and gfx950, and WMMA on gfx11 and gfx12.
//
// Their tile is 16 x 16, so two mma that share A make one. The first operand, X, gets the 16 columns of
// both B, and the second, Y, the rows of A. A lane of either holds part of line `lane % 16`, and any order
// of the depth will do that both follow. The result for line j of Y lies in the lanes with `lane % 16 == j`.
#pragma once

#include "matrices.h"

namespace ptx {

enum class MatrixUnit { none, cdna2, cdna3, rdna3, rdna4 };
constexpr MatrixUnit matrix_unit = MatrixUnit::PTX_MATRIX_UNIT;
constexpr bool has_mfma = matrix_unit == MatrixUnit::cdna2 || matrix_unit == MatrixUnit::cdna3;

// MFMA reads and writes all 64 lanes, running or not, and the compiler keeps the values of waiting lanes in
// the same registers. So it is only used while both warps are here.
PTX_INLINE bool matrix_unit_is_usable() { return !has_mfma || __builtin_expect(wave_ballot(true) == ~0ul, true); }

template <Mnemonic M, class C, class A, class B>
PTX_RARE C mma_out_of_line(A a, B b, C c) {
  mma<M>(c, a, b, c);
  return c;
}

// Beside MFMA this is the rare case, and must not swell the loop.
template <Mnemonic M, class C, class A, class B>
PTX_INLINE void mma_of_a_lone_warp(C& d, A a, B b, C c) {
  d = mma_out_of_line<M>(a, b, c);
}

template <class Sum>
using Tile = Native<Sum, has_mfma ? 4 : 8>;

constexpr int halves_in_a_lane = has_mfma ? 4 : matrix_unit == MatrixUnit::rdna4 ? 8 : 16;
constexpr int bytes_in_a_lane = matrix_unit == MatrixUnit::cdna2 ? 4 : matrix_unit == MatrixUnit::rdna3 ? 16 : 8;

template <class T, int Wanted, class Word, int Count>
PTX_INLINE auto slice(Vector<Word, Count> words, int start) {
  constexpr int size = Wanted * sizeof(T) / 4;
  Vector<u32, size> taken = {};
  PTX_UNROLLED (int i = 0; i < size && start + i < Count; ++i) taken[i] = words[start + i].bits;
  return __builtin_bit_cast(Native<T, Wanted>, taken);
}

// Each builtin exists for its own targets only, so they are named through templates that others never use.
template <class T, int Count>
PTX_INLINE Tile<f32> half_product(Vector<Packed<T, 2>, Count> x, Vector<Packed<T, 2>, Count> y, Tile<f32> sum) {
  using Element = Either<same<T, f16>, _Float16, s16>;
  PTX_UNROLLED (int i = 0; i < Count; i += halves_in_a_lane / 2) {
    const auto a = slice<Element, halves_in_a_lane>(x, i), b = slice<Element, halves_in_a_lane>(y, i);
    if constexpr (has_mfma && same<T, f16>) sum = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sum, 0, 0, 0);
    else if constexpr (has_mfma) sum = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, sum, 0, 0, 0);
    else if constexpr (matrix_unit == MatrixUnit::rdna3 && same<T, f16>) sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sum);
    else if constexpr (matrix_unit == MatrixUnit::rdna3) sum = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, sum);
    else if constexpr (same<T, f16>) sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sum);
    else sum = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, sum);
  }
  return sum;
}

// Every fp8 value is also an f16.
template <class T, int Count>
PTX_INLINE Vector<Packed<f16, 2>, 2 * Count> as_halves(Vector<Packed<T, 4>, Count> words) {
  Vector<Packed<f16, 2>, 2 * Count> halves;
  PTX_UNROLLED (int i = 0; i < 2 * Count; ++i) halves[i] = pair(converted<f16>(words[i / 2][i % 2]), converted<f16>(words[i / 2][i % 2 + 2]));
  return halves;
}

template <class X, class Y, int InWord, int Count>
PTX_INLINE Tile<f32> tile_product(Vector<Packed<X, InWord>, Count> x, Vector<Packed<Y, InWord>, Count> y, Tile<f32> sum) {
  // gfx90a's 16-bit MFMA flushes subnormals, which NVIDIA's keeps. Its f32 form keeps them too.
  if constexpr (matrix_unit == MatrixUnit::cdna2 || same<X, tf32>) {
    PTX_UNROLLED (int i = 0; i < Count * InWord; ++i) {
      sum = __builtin_amdgcn_mfma_f32_16x16x4f32(widened(x[i / InWord][i % InWord]), widened(y[i / InWord][i % InWord]), sum, 0, 0, 0);
    }
    return sum;
  } else if constexpr (InWord == 4) {
    return half_product(as_halves(x), as_halves(y), sum);
  } else {
    return half_product(x, y, sum);
  }
}

template <int Count>
PTX_INLINE Vector<Packed<s8, 4>, Count> masked(Vector<Packed<u8, 4>, Count> words, u32 mask) {
  Vector<Packed<s8, 4>, Count> kept;
  PTX_UNROLLED (int i = 0; i < Count; ++i) kept[i].bits = words[i].bits & mask;
  return kept;
}

template <class X, class Y, int Count>
PTX_INLINE Tile<s32> tile_product(Vector<Packed<X, 4>, Count> x, Vector<Packed<Y, 4>, Count> y, Tile<s32> sum) {
  // MFMA knows signed bytes only. Read as one, the top bit of an unsigned byte is the negative of its worth.
  constexpr u32 top = 0x80808080;
  if constexpr (has_mfma && !is_signed<X>) {
    return tile_product(masked(x, ~top), y, sum) - tile_product(masked(x, top), y, Tile<s32>{});
  } else if constexpr (has_mfma && !is_signed<Y>) {
    return tile_product(x, masked(y, ~top), sum) - tile_product(x, masked(y, top), Tile<s32>{});
  } else {
    PTX_UNROLLED (int i = 0; i < Count; i += bytes_in_a_lane / 4) {
      const auto a = slice<s32, bytes_in_a_lane / 4>(x, i), b = slice<s32, bytes_in_a_lane / 4>(y, i);
      if constexpr (matrix_unit == MatrixUnit::cdna2) sum = __builtin_amdgcn_mfma_i32_16x16x16i8(a[0], b[0], sum, 0, 0, 0);
      else if constexpr (has_mfma) sum = __builtin_amdgcn_mfma_i32_16x16x32_i8(bits_of(a), bits_of(b), sum, 0, 0, 0);
      else if constexpr (matrix_unit == MatrixUnit::rdna3) sum = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(is_signed<X>, a, is_signed<Y>, b, sum, false);
      else sum = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(is_signed<X>, a, is_signed<Y>, b, sum, false);
    }
    return sum;
  }
}

// Where this lane's line of a tile comes from: which half, and which group of lanes.
struct LineSource {
  u32 half, group;
};

// Where one word of that line comes from: which register along the depth, and which member of the group.
struct Share {
  u32 part, member;
};

}  // namespace ptx

#if PTX_WAVE_SIZE == 64
#include "tiles_64_lanes.h"
#else
#include "tiles_32_lanes.h"
#endif

namespace ptx {

// The two halves of A are its rows 0 to 7 and 8 to 15.
template <class T, int Count>
PTX_INLINE auto spread_a(Vector<T, Count> a) {
  Vector<T, Count / 2> halves[2];
  PTX_UNROLLED (int i = 0; i < Count; ++i) halves[i % 2][i / 2] = a[i];
  return spread(halves[0], halves[1], row_source());
}

template <class B>
PTX_INLINE auto spread_b(B b0, B b1) {
  return spread(b0, b1, column_source());
}

template <class Operand, class Other, class Sum>
PTX_INLINE Tiles<Sum> multiplied(Operand a, Other b, Tiles<Sum> sums) {
  PTX_UNROLLED (int warp = 0; warp < wave_size / 32; ++warp) sums[warp] = tile_product(b[warp], a[warp], sums[warp]);
  return sums;
}

template <Mnemonic M, class C, int Count, class A, class B>
PTX_INLINE void mma_pair(Vector<C, Count>& d0, Vector<C, Count>& d1, A a, B b0, B b1, Vector<C, Count> c0, Vector<C, Count> c1) {
  const auto sums = gathered(multiplied(spread_a(a), spread_b(b0, b1), Tiles<SumFor<C>>{}));
  d0 = accumulated<M>(c0, sums[0]);
  d1 = accumulated<M>(c1, sums[1]);
}

}  // namespace ptx
