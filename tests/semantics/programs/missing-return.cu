// Functions that are declared with a result which they do not always give, and which nobody reads.
#include <cstdio>

__device__ int fill(int* out, int count) {
  for (int i = 0; i < count; ++i) out[i] += i + 1;
}

__device__ bool mark_if_small(int* out, int value) {
  if (value < 2) return *out = 7;
}

__global__ void kernel(int* out, int n) {
  fill(out, n);
  mark_if_small(out + 4, n);
  out[5] = 9;
}

int main() {
  int results[6] = {}, *out;
  cudaMalloc(&out, sizeof results);
  cudaMemset(out, 0, sizeof results);
  kernel<<<1, 1>>>(out, 3);
  if (cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost) != cudaSuccess) puts("failed");
  for (int value : results) printf("%d ", value);
  puts("");
}
