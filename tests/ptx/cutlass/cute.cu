// A GEMM of one block in CuTe, with cp.async, swizzled shared memory, ldmatrix and mma.
#include <cute/tensor.hpp>

#include "check.cuh"

using namespace cute;
using T = bfloat16_t;

constexpr int M = 64, N = 64, K = 128;

__global__ void multiply(const T* a, const T* b, float* c) {
  using Staged = decltype(tile_to_shape(composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, _64>, Stride<_64, _1>>{}), Shape<_64, _64>{}));
  __shared__ __align__(16) uint16_t storage[2][cosize_v<Staged>];
  Tensor staged_a = make_tensor(make_smem_ptr(reinterpret_cast<T*>(storage[0])), Staged{});
  Tensor staged_b = make_tensor(make_smem_ptr(reinterpret_cast<T*>(storage[1])), Staged{});
  const auto in_steps = [](const T* matrix) {
    return local_tile(make_tensor(make_gmem_ptr(matrix), Layout<Shape<_64, Int<K>>, Stride<Int<K>, _1>>{}), Shape<_64, _64>{}, make_coord(0, _));
  };
  auto fetch = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, T>{}, Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{});
  auto mma = make_tiled_mma(SM80_16x8x16_F32BF16BF16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{});
  auto load_a = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, T>{}, mma);
  auto load_b = make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, T>{}, mma);
  auto own_fetch = fetch.get_slice(threadIdx.x);
  auto own_mma = mma.get_slice(threadIdx.x);
  Tensor result = own_mma.partition_C(make_tensor(make_gmem_ptr(c), Layout<Shape<_64, _64>, Stride<_64, _1>>{}));
  Tensor sums = own_mma.make_fragment_C(result);
  Tensor x = own_mma.partition_fragment_A(staged_a);
  Tensor y = own_mma.partition_fragment_B(staged_b);
  clear(sums);
#pragma unroll 1
  for (int step = 0; step < K / 64; ++step) {
    __syncthreads();
    copy(fetch, own_fetch.partition_S(in_steps(a)(_, _, step)), own_fetch.partition_D(staged_a));
    copy(fetch, own_fetch.partition_S(in_steps(b)(_, _, step)), own_fetch.partition_D(staged_b));
    cp_async_fence(), cp_async_wait<0>(), __syncthreads();
    copy(load_a, load_a.get_slice(threadIdx.x).partition_S(staged_a), load_a.get_slice(threadIdx.x).retile_D(x));
    copy(load_b, load_b.get_slice(threadIdx.x).partition_S(staged_b), load_b.get_slice(threadIdx.x).retile_D(y));
    gemm(mma, x, y, sums);
  }
  copy(sums, result);
}

int main() {
  T *a = matrix_of<T>(M * K, 3), *b = matrix_of<T>(N * K, 11);
  float* c = matrix_of<float>(M * N, 1);
  multiply<<<1, 128>>>(a, b, c);
  compare("bf16", M, N, K, a, b, 1, K, c);
}
