// What matrices.cu and matrices_native.hip share: one block's staging in shared memory, and the check of the result.
#pragma once

constexpr int SIZE = 128, STEP = 32, THREADS = 256;

struct Stage {
  alignas(16) half a[SIZE][STEP + 8], b[SIZE][STEP + 8];

  __device__ void fill(const half* all_a, const half* all_b, int start, int depth) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < SIZE * STEP / 8 / THREADS; ++i) {
      const int row = threadIdx.x / 4 + i * THREADS / 4, k = threadIdx.x % 4 * 8;
      *reinterpret_cast<uint4*>(&a[row][k]) = *reinterpret_cast<const uint4*>(all_a + row * depth + start + k);
      *reinterpret_cast<uint4*>(&b[row][k]) = *reinterpret_cast<const uint4*>(all_b + row * depth + start + k);
    }
    __syncthreads();
  }
};

// Returns 0 if every element is right.
template <class Launch>
int check(Launch launch) {
  constexpr int depth = 256;
  const auto element = [](int i) { return i * 7 % 11 - 5; };
  half* factors;
  float* c;
  cudaMallocManaged(&factors, 2 * SIZE * depth * sizeof(half)), cudaMallocManaged(&c, SIZE * SIZE * sizeof(float));
  for (int i = 0; i < 2 * SIZE * depth; ++i) factors[i] = __float2half(element(i));
  launch(factors, factors + SIZE * depth, c, depth);
  if (cudaDeviceSynchronize()) return 1;
  for (int i = 0; i < SIZE * SIZE; ++i) {
    int sum = 0;
    for (int k = 0; k < depth; ++k) sum += element(i / SIZE * depth + k) * element((SIZE + i % SIZE) * depth + k);
    if (c[i] != sum) return 1;
  }
  return 0;
}
