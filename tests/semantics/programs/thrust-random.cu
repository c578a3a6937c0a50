// Thrust's random number engines and distributions, in device code.
#include <cstdio>
#include <thrust/random.h>

__global__ void kernel(int* out, int n) {
  thrust::default_random_engine engine(n);
  engine.discard(1000 * threadIdx.x);
  out[threadIdx.x] = thrust::uniform_int_distribution<int>(-50, 50)(engine);
  out[4 + threadIdx.x] = 1000 * thrust::uniform_real_distribution<float>()(engine);
  out[8 + threadIdx.x] = 100 * thrust::normal_distribution<float>()(engine);
}

int main() {
  int results[12] = {}, *out;
  cudaMalloc(&out, sizeof results);
  cudaMemset(out, 0, sizeof results);
  kernel<<<1, 4>>>(out, 42);
  if (cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost) != cudaSuccess) puts("failed");
  for (int value : results) printf("%d ", value);
  puts("");
}
