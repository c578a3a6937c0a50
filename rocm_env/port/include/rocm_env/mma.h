// nvcuda::wmma, as PTX's mma.sync, which the compiler wrapper translates.
//
// CUDA leaves the order of a fragment's elements open, but projects depend on it. It is that of sm_80 here.
#pragma once

#ifdef __HIP__

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <type_traits>

struct __hip_bfloat16;

#define ROCM_ENV_WMMA __device__ inline __attribute__((always_inline))

namespace nvcuda::wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

namespace detail {

template <class Storage, int Bits = 8 * sizeof(Storage)>
struct Stored {
  using Type = Storage;
  static constexpr int bits = Bits;
};
template <class T>
struct Element : Stored<T> {};
template <>
struct Element<precision::tf32> : Stored<float> {};
template <>
struct Element<experimental::precision::u4> : Stored<unsigned, 4> {};
template <>
struct Element<experimental::precision::s4> : Stored<int, 4> {};
template <>
struct Element<experimental::precision::b1> : Stored<unsigned, 1> {};

template <class T, class... Choices>
constexpr bool is = (std::is_same_v<T, Choices> || ...);

// mma.sync has 16 rows and 8 columns, so a product with 8 rows and 32 columns is computed transposed.
template <int M, int N>
constexpr bool is_transposed = M < N;

template <class Use, int M, int N, int K, class T>
struct Shape {
  static constexpr int lines = is<Use, matrix_b> ? N : M, length = is<Use, accumulator> ? N : K;
  static constexpr int distinct = lines * length / 32;
  // A and B in half have 16 elements whatever their shape, as on Volta. The further ones are repeats.
  static constexpr int elements = is<T, __half> && !is<Use, accumulator> ? 16 : distinct;
  static constexpr int in_register = Element<T>::bits > 32 ? 1 : 32 / Element<T>::bits;
  static constexpr int depth = K / 4 / in_register;  // registers for each line
  static constexpr int halves = lines > 8 && is<Use, matrix_a> != is_transposed<M, N> ? 2 : 1;
};

struct Place {
  unsigned line, step;  // for B the column and the row, and for the others the row and the column
};

template <class Use, int M, int N, int K, class T>
ROCM_ENV_WMMA Place place_of(int element) {
  using S = Shape<Use, M, N, K, T>;
  const unsigned group = (__lane_id() & 31) / 4, member = __lane_id() & 3;
  element %= S::distinct;
  if constexpr (is<Use, accumulator>) {
    const unsigned tile = element / 4, across = 2 * member + element % 2, down = group + element / 2 % 2 * 8;
    if (is_transposed<M, N>) return {across, down + 16 * tile};
    return {down + (M > N ? 16 * tile : 0), across + (M > N ? 0 : 8 * tile)};
  } else {
    const unsigned word = element / S::in_register, tile = word / (S::halves * S::depth);
    return {group + 8 * (word % S::halves + S::halves * tile),
            (4 * (word / S::halves % S::depth) + member) * S::in_register + element % S::in_register};
  }
}

// One mma.sync on registers. `T` is the type of A and B, and the width of the sums tells theirs.
template <class T, class Sum, class Word, class Part>
ROCM_ENV_WMMA void multiply_tile(Part* d, const Word* a, const Word* b, bool saturates, bool conjunction) {
#define ROCM_ENV_4_4_2(shape)                                                                               \
  asm volatile("mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"           \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                             \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#define ROCM_ENV_4_2_1(shape)                                                                \
  asm volatile("mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"     \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                              \
               : "r"(a[0]), "r"(a[1]), "r"(b[0]))
#define ROCM_ENV_2_1_1(shape) \
  asm volatile("mma.sync.aligned." shape " {%0,%1}, {%2}, {%3}, {%0,%1};" : "+r"(d[0]), "+r"(d[1]) : "r"(a[0]), "r"(b[0]))
#define ROCM_ENV_INTEGERS(form, shape, type)                          \
  if (saturates) form(shape ".row.col.satfinite.s32." type "." type ".s32"); \
  else form(shape ".row.col.s32." type "." type ".s32")
  if constexpr (is<Sum, __half>) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
                 : "+r"(d[0]), "+r"(d[1])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else if constexpr (is<T, __half>) {
    ROCM_ENV_4_4_2("m16n8k16.row.col.f32.f16.f16.f32");
  } else if constexpr (is<T, __hip_bfloat16>) {
    ROCM_ENV_4_4_2("m16n8k16.row.col.f32.bf16.bf16.f32");
  } else if constexpr (is<T, precision::tf32>) {
    ROCM_ENV_4_4_2("m16n8k8.row.col.f32.tf32.tf32.f32");
  } else if constexpr (is<T, double>) {
    ROCM_ENV_2_1_1("m8n8k4.row.col.f64.f64.f64.f64");
  } else if constexpr (is<T, signed char>) {
    ROCM_ENV_INTEGERS(ROCM_ENV_4_2_1, "m16n8k16", "s8");
  } else if constexpr (is<T, unsigned char>) {
    ROCM_ENV_INTEGERS(ROCM_ENV_4_2_1, "m16n8k16", "u8");
  } else if constexpr (is<T, experimental::precision::s4>) {
    ROCM_ENV_INTEGERS(ROCM_ENV_2_1_1, "m8n8k32", "s4");
  } else if constexpr (is<T, experimental::precision::u4>) {
    ROCM_ENV_INTEGERS(ROCM_ENV_2_1_1, "m8n8k32", "u4");
  } else {
    static_assert(is<T, experimental::precision::b1>, "nvcuda::wmma cannot multiply this type");
    if (conjunction) ROCM_ENV_2_1_1("m8n8k128.row.col.s32.b1.b1.s32.and.popc");
    else ROCM_ENV_2_1_1("m8n8k128.row.col.s32.b1.b1.s32.xor.popc");
  }
#undef ROCM_ENV_INTEGERS
#undef ROCM_ENV_2_1_1
#undef ROCM_ENV_4_2_1
#undef ROCM_ENV_4_4_2
}

template <int M, int N, int K, class T, class Sum>
ROCM_ENV_WMMA void multiply(Sum* sums, const void* a, const void* b, bool saturates, bool conjunction = false) {
  using Word = std::conditional_t<is<T, double>, double, unsigned>;
  using Part = std::conditional_t<is<Sum, __half>, unsigned, Sum>;
  constexpr int depth = Shape<matrix_a, M, N, K, T>::depth, tiles = M * N > 64 ? 2 : 1;
  constexpr int parts = M * N / 32 * sizeof(Sum) / sizeof(Part) / tiles;
  Word rows[M / 8 * depth], columns[N / 8 * depth];
  Part d[tiles * parts];
  __builtin_memcpy(rows, a, sizeof rows);
  __builtin_memcpy(columns, b, sizeof columns);
  __builtin_memcpy(d, static_cast<const void*>(sums), sizeof d);
#pragma unroll
  for (int tile = 0; tile < tiles; ++tile) {
    const Word *wide = is_transposed<M, N> ? columns : rows, *narrow = is_transposed<M, N> ? rows : columns;
    multiply_tile<T, Sum>(d + tile * parts, wide + (M != N) * tile * 2 * depth, narrow + (M == N) * tile * depth, saturates, conjunction);
  }
  __builtin_memcpy(static_cast<void*>(sums), d, sizeof d);
}

}  // namespace detail

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment {
  using storage_element_type = typename detail::Element<T>::Type;
  using element_type = std::conditional_t<detail::is<T, precision::tf32>, float, T>;
  enum { num_elements = detail::Shape<Use, M, N, K, T>::elements };
  enum { num_storage_elements = num_elements * detail::Element<T>::bits / 8 / sizeof(storage_element_type) };

  alignas(4) alignas(storage_element_type) storage_element_type x[num_storage_elements];
};

template <class Use, int M, int N, int K, class T, class Layout>
ROCM_ENV_WMMA void fill_fragment(fragment<Use, M, N, K, T, Layout>& target, const typename detail::Element<T>::Type& value) {
  constexpr int bits = detail::Element<T>::bits;
#pragma unroll
  for (auto& element : target.x) {
    if constexpr (bits < 8) element = (value & ((1u << bits) - 1)) * (~0u / ((1u << bits) - 1));
    else element = value;
  }
}

template <class Use, int M, int N, int K, class T, class Layout>
ROCM_ENV_WMMA void load_matrix_sync(
    fragment<Use, M, N, K, T, Layout>& target,
    const std::conditional_t<(detail::Element<T>::bits < 8), void, typename detail::Element<T>::Type>* matrix, unsigned stride) {
  using Storage = typename detail::Element<T>::Type;
  constexpr bool by_lines = detail::is<Use, matrix_a> == detail::is<Layout, row_major>;
  // Along a line, a whole register is loaded at once.
  constexpr int at_once = by_lines ? detail::Shape<Use, M, N, K, T>::in_register : 1, bits = detail::Element<T>::bits;
  constexpr int bytes = at_once * bits / 8;
#pragma unroll
  for (int i = 0; i < target.num_elements; i += at_once) {
    const auto [line, step] = detail::place_of<Use, M, N, K, T>(i);
    const size_t index = by_lines ? size_t(line) * stride + step : size_t(step) * stride + line;
    const void* from = __builtin_assume_aligned(static_cast<const char*>(static_cast<const void*>(matrix)) + index * bits / 8, bytes);
    __builtin_memcpy(static_cast<void*>(&target.x[i * bits / 8 / sizeof(Storage)]), from, bytes);
  }
}

template <int M, int N, int K, class T>
ROCM_ENV_WMMA void load_matrix_sync(fragment<accumulator, M, N, K, T>& target, const typename detail::Element<T>::Type* matrix,
                                    unsigned stride, layout_t layout) {
#pragma unroll
  for (int i = 0; i < target.num_elements; ++i) {
    const auto [row, column] = detail::place_of<accumulator, M, N, K, T>(i);
    target.x[i] = matrix[layout == mem_row_major ? size_t(row) * stride + column : size_t(column) * stride + row];
  }
}

template <int M, int N, int K, class T>
ROCM_ENV_WMMA void store_matrix_sync(typename detail::Element<T>::Type* matrix, const fragment<accumulator, M, N, K, T>& source,
                                     unsigned stride, layout_t layout) {
#pragma unroll
  for (int i = 0; i < source.num_elements; ++i) {
    const auto [row, column] = detail::place_of<accumulator, M, N, K, T>(i);
    matrix[layout == mem_row_major ? size_t(row) * stride + column : size_t(column) * stride + row] = source.x[i];
  }
}

template <int M, int N, int K, class D, class C, class T, class LayoutA, class LayoutB>
ROCM_ENV_WMMA void mma_sync(fragment<accumulator, M, N, K, D>& d, const fragment<matrix_a, M, N, K, T, LayoutA>& a,
                            const fragment<matrix_b, M, N, K, T, LayoutB>& b, const fragment<accumulator, M, N, K, C>& c,
                            bool saturates = false) {
  using Sum = std::conditional_t<detail::is<C, D>, C, float>;
  Sum sums[M * N / 32];
#pragma unroll
  for (int i = 0; i < M * N / 32; ++i) sums[i] = Sum(c.x[i]);
  detail::multiply<M, N, K, T>(sums, a.x, b.x, saturates);
#pragma unroll
  for (int i = 0; i < M * N / 32; ++i) d.x[i] = D(sums[i]);
}

template <class T>
ROCM_ENV_WMMA void bmma_sync(fragment<accumulator, 8, 8, 128, int>& d, const fragment<matrix_a, 8, 8, 128, T, row_major>& a,
                             const fragment<matrix_b, 8, 8, 128, T, col_major>& b, const fragment<accumulator, 8, 8, 128, int>& c,
                             experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
                             experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  d = c;
  detail::multiply<8, 8, 128, T>(d.x, a.x, b.x, false, operation == experimental::bmmaBitOpAND);
}

ROCM_ENV_WMMA float __float_to_tf32(float value) {
  asm volatile("cvt.rna.tf32.f32 %0, %0;" : "+r"(value));
  return value;
}

}  // namespace nvcuda::wmma

#undef ROCM_ENV_WMMA

#endif  // __HIP__
