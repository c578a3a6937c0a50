// nvcuda::wmma in each shape and type. The order of the fragments' elements counts too.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <type_traits>

#include "report.cuh"

using namespace nvcuda::wmma;

constexpr unsigned STRIDE = 48;

template <class Fragment>
__device__ unsigned mixed(const Fragment& fragment) {
  unsigned digest = Fragment::num_elements;
  for (const auto& element : fragment.x) digest = digest * 31 + int(float(element) * 4);
  return digest;
}

__shared__ __align__(32) double storage[2 * 32 * 32];

// Which row and column each element of a fragment comes from.
template <class Use, int M, int N, int K, class T, class Layout>
__device__ void print_places(const char* name, unsigned t) {
  const auto matrix = reinterpret_cast<T(*)[32 * 32]>(storage);
  for (unsigned i = t; i < 32 * 32; i += THREADS) matrix[0][i] = T(float(i / 32)), matrix[1][i] = T(float(i % 32));
  __syncthreads();
  fragment<Use, M, N, K, T, Layout> places[2];
  for (int i = 0; i < 2; ++i) {
    if constexpr (std::is_void_v<Layout>) load_matrix_sync(places[i], matrix[i], 32, mem_row_major);
    else load_matrix_sync(places[i], matrix[i], 32);
  }
  unsigned long long rows = 0, columns = 0, more_rows = 0, more_columns = 0;
  for (int i = 0; i < places[0].num_elements; ++i) {
    (i < 8 ? rows : more_rows) |= (unsigned long long)float(places[0].x[i]) << (56 - i % 8 * 8);
    (i < 8 ? columns : more_columns) |= (unsigned long long)float(places[1].x[i]) << (56 - i % 8 * 8);
  }
  if (t == 6) {
    printf("%s m%dn%dk%d, %d elements: %016llx %016llx by %016llx %016llx\n", name, M, N, K, int(places[0].num_elements), rows,
           more_rows, columns, more_columns);
  }
  __syncthreads();
}

template <int M, int N, int K, class T, class Sum>
__device__ void print_shape(unsigned t) {
  print_places<matrix_a, M, N, K, T, row_major>("a", t);
  print_places<matrix_b, M, N, K, T, col_major>("b", t);
  print_places<accumulator, M, N, K, Sum, void>("sums", t);
}

// Each warp has its own number of rounds.
template <int M, int N, int K, class T, class Sum, class LayoutA, class LayoutB, class Stored = T, class Start = Sum>
__device__ __forceinline__ unsigned product(unsigned t, const unsigned* in, layout_t layout) {
  __shared__ __align__(32) Stored factors[2][32 * STRIDE + 128];
  __shared__ __align__(32) Start starts[32 * 32];
  __shared__ __align__(32) Sum sums[THREADS / 32][M * N];
  for (unsigned i = t; i < 32 * STRIDE + 128; i += THREADS) {
    for (int which = 0; which < 2; ++which) {
      const int value = sizeof(Stored) == 1 ? in[i + which] >> 8 : int(in[i + which] % 7) - 3;
      if constexpr (sizeof(Stored) == 1) factors[which][i] = value;
      else factors[which][i] = Stored(float(value));
    }
  }
  for (unsigned i = t; i < 32 * 32; i += THREADS) starts[i] = Start(float(in[i] % 9));
  __syncthreads();
  fragment<matrix_a, M, N, K, T, LayoutA> a;
  fragment<matrix_b, M, N, K, T, LayoutB> b;
  fragment<accumulator, M, N, K, Start> start;
  fragment<accumulator, M, N, K, Sum> sum;
  load_matrix_sync(start, starts, 32, layout);
  fill_fragment(a, Stored(2.f));
  load_matrix_sync(b, factors[1], STRIDE);
  mma_sync(sum, a, b, start);
  for (unsigned round = 0; round < t / 32 % 3 + 1; ++round) {
    load_matrix_sync(a, factors[0] + 32 * round, STRIDE);
    load_matrix_sync(b, factors[1] + 32 * (t / 32), STRIDE);
    mma_sync(sum, a, b, sum);
  }
  store_matrix_sync(sums[t / 32], sum, layout == mem_row_major ? N : M, layout);
  __syncwarp();
  unsigned digest = 0;
  for (unsigned i = t % 32; i < M * N; i += 32) digest = digest * 31 + int(float(sums[t / 32][i]));
  return digest;
}

CHECK(halves) { return product<16, 16, 16, half, float, row_major, col_major>(t, in, mem_row_major); }
CHECK(halves_turned) { return product<16, 16, 16, half, half, col_major, row_major>(t, in, mem_col_major); }
CHECK(halves_into_floats) { return product<16, 16, 16, half, float, row_major, row_major, half, half>(t, in, mem_row_major); }
CHECK(tall_halves) { return product<32, 8, 16, half, float, row_major, row_major>(t, in, mem_col_major); }
CHECK(flat_halves) { return product<8, 32, 16, half, half, col_major, col_major>(t, in, mem_row_major); }
CHECK(bfloats) { return product<16, 16, 16, __nv_bfloat16, float, row_major, row_major>(t, in, mem_row_major); }
CHECK(flat_bfloats) { return product<8, 32, 16, __nv_bfloat16, float, row_major, col_major>(t, in, mem_row_major); }
CHECK(tf32) { return product<16, 16, 8, precision::tf32, float, col_major, col_major, float>(t, in, mem_row_major); }
CHECK(bytes) { return product<16, 16, 16, signed char, int, row_major, row_major>(t, in, mem_row_major); }
CHECK(tall_bytes) { return product<32, 8, 16, unsigned char, int, col_major, col_major>(t, in, mem_col_major); }
CHECK(doubles) { return product<8, 8, 4, double, double, row_major, col_major>(t, in, mem_row_major); }

CHECK(nibbles_and_bits) {
  fragment<matrix_a, 8, 8, 32, experimental::precision::s4, row_major> a;
  fragment<matrix_b, 8, 8, 32, experimental::precision::s4, col_major> b;
  fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major> x;
  fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major> y;
  fragment<accumulator, 8, 8, 32, int> sum;
  fragment<accumulator, 8, 8, 128, int> count;
  fill_fragment(sum, 1), fill_fragment(count, 2);
  load_matrix_sync(a, in + t / 32 * 64, 64), load_matrix_sync(b, in + 512, 32);
  load_matrix_sync(x, in, 256), load_matrix_sync(y, in + t / 32 * 32, 128);
  mma_sync(sum, a, b, sum);
  bmma_sync(count, x, y, count, experimental::bmmaBitOpAND);
  return mixed(sum) + mixed(count) + __float_as_uint(__float_to_tf32(1.f / (t + 3)));
}

__global__ void print_layouts() {
  const unsigned t = threadIdx.x;
  print_shape<16, 16, 16, half, float>(t);
  print_shape<32, 8, 16, half, half>(t);
  print_shape<8, 32, 16, half, float>(t);
  print_shape<8, 32, 16, __nv_bfloat16, float>(t);
}

int main() {
  report();
  print_layouts<<<1, THREADS>>>();
  return cudaDeviceSynchronize();
}
