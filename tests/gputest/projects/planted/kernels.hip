// A right sum of squares, into which the variable PLANTED puts one fault at a time.
#include <hip/hip_runtime.h>

#include <cassert>

enum Fault { none, lanes32, lanes64, no_barrier, off_by_one, stray_read, partial_barrier, endless, assertion, unzeroed,
             large_block, assembly };

__global__ void square(int* values, int count, Fault fault) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= values[i];
  if (fault == off_by_one && i == count) values[i] = 0;
  if (fault == stray_read && i == count) (void)*static_cast<volatile int*>(values + i);
  if (fault == assembly) asm volatile("v_nop");
  assert(fault != assertion);
  while (fault == endless && atomicAdd(values, 2) != -1) {}
}

__global__ void sum(const int* values, int count, int* total, Fault fault) {
  __shared__ int partial[8];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int first_step = fault == lanes32 ? 16 : warpSize / 2, waves = blockDim.x / (fault == lanes64 ? 64 : warpSize);
  int value = i < count ? values[i] : 0;
  for (int step = first_step; step; step /= 2) value += __shfl_down(value, step);
  if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = value;
  if (fault == partial_barrier && threadIdx.x % 2) __syncthreads();
  if (fault != no_barrier) __syncthreads();
  if (threadIdx.x == blockDim.x - 1) {
    for (int wave = 0; wave < waves; ++wave) atomicAdd(total, partial[wave]);
  }
}

__global__ void spare(int* values) { values[0] = 0; }

// Checks no errors, as many projects do not.
extern "C" int sum_of_squares(const int* given, int count, Fault fault) {
  int *values, *total, result = 0;
  (void)hipMalloc(&values, count * sizeof(int));
  (void)hipMalloc(&total, sizeof(int));
  (void)hipMemcpy(values, given, count * sizeof(int), hipMemcpyHostToDevice);
  if (fault != unzeroed) (void)hipMemset(total, 0, sizeof(int));
  square<<<count / 256 + 1, fault == large_block ? 2048 : 256>>>(values, count, fault);
  sum<<<count / 256 + 1, 256>>>(values, count, total, fault);
  (void)hipMemcpy(&result, total, sizeof(int), hipMemcpyDeviceToHost);
  return result;
}
