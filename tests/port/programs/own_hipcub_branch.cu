// A project whose ROCm branch includes hipCUB itself still gets CUB's warps of 32 lanes.
#ifdef __HIP_PLATFORM_AMD__
#include <hipcub/hipcub.hpp>
namespace cub = hipcub;
#else
#include <cub/cub.cuh>
#endif

__global__ void sum_each_warp(int* sums) {
  __shared__ cub::WarpReduce<int>::TempStorage storage[2];
  const int warp = threadIdx.x / 32, sum = cub::WarpReduce<int>(storage[warp]).Sum(threadIdx.x);
  if (threadIdx.x % 32 == 0) sums[warp] = sum;
}

int main() {
  int sums[2], *on_device;
  cudaMalloc(&on_device, sizeof sums);
  sum_each_warp<<<1, 64>>>(on_device);
  cudaMemcpy(sums, on_device, sizeof sums, cudaMemcpyDeviceToHost);
  return sums[0] != 496 || sums[1] != 1520;
}
