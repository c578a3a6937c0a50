#include <cuda_fp16.h>

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "check.cuh"

constexpr unsigned ALL = 0xffffffff;

__global__ void shuffles(int* failed, int host_lanes) {
  const int t = threadIdx.x, lane = t % 32, first = t - lane;
  CHECK(warpSize == 32 && host_lanes == 32);
  CHECK(__shfl_sync(ALL, t, 35) == first + 3);
  CHECK(__shfl_sync(0xffffffffUL, t * 1e10, 31) == (first + 31) * 1e10);
  CHECK(__shfl_up_sync(ALL, 1ll << t % 60, 1, 8) == 1ll << (t % 8 ? t - 1 : t) % 60);
  CHECK(__shfl_down_sync(ALL, t, 31) == (lane ? t : t + 31));
  CHECK(__shfl_down_sync(ALL, t, 32) == t);
  CHECK(__shfl_xor_sync(-1, t, 8, 8) == (t & 8 ? t - 8 : t));
  CHECK(__half2float(__shfl_xor_sync(ALL, __int2half_rn(t), 1)) == (t ^ 1));
  float set_by_one;
  if (lane == 0) set_by_one = t;
  CHECK(__shfl_sync(ALL, set_by_one, 0) == first);
  unsigned from_ptx;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(from_ptx));
  CHECK(__popc(from_ptx) == lane);
}

__global__ void votes(int* failed) {
  const int t = threadIdx.x, lane = t % 32, first = t - lane;
  CHECK(__match_any_sync(ALL, t % 4) == 0x11111111u << t % 4);
  int same;
  CHECK(__match_all_sync(ALL, t / 32, &same) == ALL && same);
  CHECK(__match_all_sync(ALL, t / 16, &same) == 0 && !same);
  CHECK(__reduce_add_sync(ALL, t) == 32 * first + 496);
  CHECK(__reduce_max_sync(lane < 16 ? 0xffffu : 0xffff0000u, -t) == -(t / 16 * 16));
  if (lane >= 20 + t / 32) return;
  const unsigned running = (1u << (20 + t / 32)) - 1;
  CHECK(__ballot_sync(running, 1) == running);
  CHECK(__all_sync(running, t < 40) == (t < 32));
}

__global__ void library(int* failed) {
  const int t = threadIdx.x, lane = t % 32;
  __shared__ cub::WarpReduce<int>::TempStorage sums[4];
  __shared__ cub::WarpScan<int>::TempStorage scans[4];
  const int total = cub::WarpReduce<int>(sums[t / 32]).Sum(t);
  CHECK(lane || total == 32 * t + 496);
  int count;
  cub::WarpScan<int>(scans[t / 32]).InclusiveSum(1, count);
  CHECK(count == lane + 1);
}

int main() {
  cudaDeviceProp device;
  int lanes = 0;
  if (cudaGetDeviceProperties(&device, 0) || cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0)) return 1;
  return run(shuffles, 128, device.warpSize) | run(shuffles, 96, lanes) | run(votes, 128) | run(library, 128);
}
