// Only the lane that is read has given its variable a value.
#include <cstdio>

__device__ __noinline__ int from_first(int value) { return __shfl_sync(0xffffffff, value, 0); }

__global__ void kernel(int* out, int n) {
  int ticket, other;
  if (threadIdx.x % 32 == 0) ticket = atomicAdd(out + 64 + threadIdx.x / 32, n) + n;
  ticket = __shfl_sync(0xffffffff, ticket, 0);
  if (threadIdx.x % 32 == 0) other = atomicAdd(out + 66 + threadIdx.x / 32, 1) + 2;
  out[threadIdx.x] = ticket + 100 * from_first(other);
}

int main() {
  int results[68] = {}, *out;
  cudaMalloc(&out, sizeof results);
  cudaMemset(out, 0, sizeof results);
  kernel<<<1, 64>>>(out, 5);
  if (cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost) != cudaSuccess) puts("failed");
  for (int value : results) printf("%d ", value);
  puts("");
}
