// The matrix instructions in software. They stay within the caller's warp, whatever the wave's other warp does.
//
// PTX spreads a matrix over eight groups of four lanes. A group holds a row of A and of the result, and
// a column of B; its lanes share out the rest. Further registers hold rows 8 to 15, then more of the depth.
#pragma once

#include "lanes.h"
#include "memory.h"

namespace ptx {

PTX_INLINE u32 group() { return lane() / 4; }
PTX_INLINE u32 member() { return lane() % 4; }

// Lane 8 * matrix + row gives the address of that row. The low word of a generic address is its shared one.
template <class T>
PTX_INLINE Pointer<T, shared> row_of(Address address, int matrix, u32 row) {
  return pointer<T, shared>({from_lane(u32(address.base), 8 * matrix + row), address.offset});
}

template <Mnemonic M, int Count>
PTX_INLINE void ldmatrix(Vector<u32, Count>& d, Address address) {
  PTX_UNROLLED (int i = 0; i < Count; ++i) {
    if constexpr (M.has("trans")) {
      d[i] = row_of<u16>(address, i, 2 * member())[group()] | u32(row_of<u16>(address, i, 2 * member() + 1)[group()]) << 16;
    } else {
      d[i] = row_of<u32>(address, i, group())[member()];
    }
  }
}

template <Mnemonic M, int Count>
PTX_INLINE void stmatrix(Address address, Vector<u32, Count> value) {
  PTX_UNROLLED (int i = 0; i < Count; ++i) {
    if constexpr (M.has("trans")) {
      row_of<u16>(address, i, 2 * member())[group()] = value[i];
      row_of<u16>(address, i, 2 * member() + 1)[group()] = value[i] >> 16;
    } else {
      row_of<u32>(address, i, group())[member()] = value[i];
    }
  }
}

template <Mnemonic M>
PTX_INLINE void movmatrix(u32& d, u32 a) {
  const u32 source = 8 * member() + group() / 2, shift = 16 * (group() % 2);
  d = (from_lane(a, source) >> shift & 0xffff) | from_lane(a, source + 4) >> shift << 16;
}

template <class T>
PTX_INLINE s32 integer(T value) {
  if constexpr (is_integer<T>) return value;
  else return same<T, s4> ? s32(value.bits ^ 8) - 8 : value.bits;
}

template <Mnemonic M>
PTX_INLINE f64 dot(f64 a, f64 b, f64 sum) {
  return __builtin_fma(a, b, sum);
}

template <Mnemonic M, class A, class B, int Count, class Sum>
PTX_INLINE Sum dot(Packed<A, Count> a, Packed<B, Count> b, Sum sum) {
  if constexpr (same<A, b1>) {
    sum += __builtin_popcount(combined<M>(a.bits, b.bits));
  } else {
    PTX_UNROLLED (int i = 0; i < Count; ++i) {
      if constexpr (is_integer<Sum>) sum += integer(a[i]) * integer(b[i]);
      else sum = __builtin_fmaf(widened(a[i]), widened(b[i]), sum);
    }
  }
  return sum;
}

// A comment in the machine code. The simulator sees it, and the test record then says so.
PTX_INLINE void mark_as_software() { asm volatile("; mma in software"); }

// The products of an mma are summed from zero, in this type, and the accumulator is added last.
template <class C>
using SumFor = Either<is_packed<C>, f32, C>;
template <class C, int Count>
using SumsFor = Vector<SumFor<C>, is_packed<C> ? 2 * Count : Count>;

template <Mnemonic M, class C, int Count>
PTX_INLINE Vector<C, Count> accumulated(Vector<C, Count> c, SumsFor<C, Count> sums) {
  PTX_UNROLLED (int i = 0; i < Count; ++i) {
    if constexpr (is_packed<C>) c[i] = pair(converted<f16>(widened(c[i][0]) + sums[2 * i]), converted<f16>(widened(c[i][1]) + sums[2 * i + 1]));
    else if constexpr (M.has("satfinite")) c[i] = __builtin_elementwise_add_sat(c[i], sums[i]);
    else if constexpr (is_integer<C>) c[i] = u32(c[i]) + u32(sums[i]);
    else c[i] += sums[i];
  }
  return c;
}

template <Mnemonic M, class C, int Count, class A, int OfA, class B, int Depth>
PTX_INLINE void mma(Vector<C, Count>& d, Vector<A, OfA> a, Vector<B, Depth> b, Vector<C, Count> c) {
  constexpr int rows = OfA / Depth;
  mark_as_software();
  SumsFor<C, Count> sums = {};
  // f64 is a chain of fused operations that starts at the accumulator, as on NVIDIA's GPUs.
  if constexpr (same<C, f64>) sums = c;
  PTX_UNROLLED (int step = 0; step < 4 * Depth; ++step) {
    const int part = step / 4, source = step % 4;
    PTX_UNROLLED (int i = 0; i < 2 * rows; ++i) {
      const A row = from_lane(a[part * rows + i / 2], 4 * group() + source);
      sums[i] = dot<M>(row, from_lane(b[part], 4 * (2 * member() + i % 2) + source), sums[i]);
    }
  }
  if constexpr (same<C, f64>) d = sums;
  else d = accumulated<M>(c, sums);
}

// Of each four steps of the depth, A holds two, and four bits of `places` say which.
template <Mnemonic M, class C, int Count, class T, int Words>
PTX_INLINE void mma_sparse(Vector<C, Count>& d, Vector<Packed<T, 2>, Words> a, Vector<Packed<T, 2>, Words> b, Vector<C, Count> c,
                           u32 places, u32 selector) {
  mark_as_software();
  SumsFor<C, Count> sums = {};
  PTX_UNROLLED (u32 four = 0; four < 2 * Words; ++four) {
    const u32 chosen = from_lane(places, 4 * group() + selector * (Words / 2) + four / 4) >> four % 4 * 4;
    PTX_UNROLLED (u32 i = 0; i < 4; ++i) {
      const Packed<T, 2> row = from_lane(a[four / 4 * 2 + i / 2], 4 * group() + four % 4);
      const u32 source = 4 * (2 * member() + i % 2) + four % 2 * 2;
      const u64 column = from_lane(b[four / 2], source).bits | u64(from_lane(b[four / 2], source + 1).bits) << 32;
      const auto met = [&](int which) { return read<T>(column >> 16 * (chosen >> (i / 2 * 16 + 2 * which) & 3)); };
      sums[i] = dot<M>(row, pair(met(0), met(1)), sums[i]);
    }
  }
  d = accumulated<M>(c, sums);
}

// Volta's form: four products of 8 x 8 x 4, each on lanes 4q to 4q + 3 and the four that are 16 above them.
template <Mnemonic M, class C, int Count>
PTX_INLINE void mma_quad_pairs(Vector<C, Count>& d, Vector<Packed<f16, 2>, 2> a, Vector<Packed<f16, 2>, 2> b, Vector<C, Count> c) {
  constexpr int first_layout = M.place("m8n8k4") + 1;
  constexpr bool a_by_rows = M.place("row") == first_layout, b_by_columns = M.has("col") && (a_by_rows || !M.has("row"));
  // `line` is a row of A or a column of B. A lane holds either a whole line, or one k of four lines.
  const auto element = [](Vector<Packed<f16, 2>, 2> held, bool by_lines, u32 line, u32 k) {
    const u64 four = from_lane(__builtin_bit_cast(u64, held), (lane() & 12) + line / 4 * 16 + (by_lines ? line % 4 : k));
    return widened(read<f16>(four >> 16 * (by_lines ? k : line % 4)));
  };
  mark_as_software();
  SumsFor<C, Count> sums = {};
  PTX_UNROLLED (u32 i = 0; i < 8; ++i) {
    const u32 row = lane() / 16 * 4 + (is_packed<C> ? lane() % 4 : (lane() & 1) + (i & 2));
    const u32 column = is_packed<C> ? i : (i & 5) + (lane() & 2);
    PTX_UNROLLED (u32 k = 0; k < 4; ++k) {
      sums[i] = __builtin_fmaf(element(a, a_by_rows, row, k), element(b, b_by_columns, column, k), sums[i]);
    }
  }
  d = accumulated<M>(c, sums);
}

}  // namespace ptx
