// Prints GPU threads a second for two kernels, after checking their results, and the time to the first launch.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>

constexpr int kCount = 1 << 24, kBlock = 256;

__global__ void element_wise(float* out, const float* a, const float* b, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 2 * a[i] + b[i];
}

__global__ void reduction(float* out, const float* a, const float*, int count) {
  __shared__ float partial[32];
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
  float sum = i < count ? a[i] : 0;
  for (int step = warpSize / 2; step; step /= 2) sum += __shfl_down(sum, step);
  if (lane == 0) partial[wave] = sum;
  __syncthreads();
  if (wave != 0) return;
  sum = lane < blockDim.x / warpSize ? partial[lane] : 0;
  for (int step = warpSize / 2; step; step /= 2) sum += __shfl_down(sum, step);
  if (lane == 0) out[blockIdx.x] = sum;
}

struct Seconds {
  double wall, processor;
};

template <class Work>
Seconds seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t ticks = std::clock();
  work();
  if (hipDeviceSynchronize() || hipGetLastError()) exit(1);
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          double(std::clock() - ticks) / CLOCKS_PER_SEC};
}

int main() {
  float *out, *a, *b;
  for (float** array : {&out, &a, &b}) (void)hipMallocManaged(array, kCount * sizeof(float));
  for (int i = 0; i < kCount; ++i) a[i] = i % 4, b[i] = 1;
  printf("first_launch %g\n", seconds([&] { element_wise<<<1, kBlock>>>(out, a, b, 1); }).wall);
  for (const auto kernel : {element_wise, reduction}) {
    Seconds best{1e9, 1e9};
    for (int turn = 0; turn < 5; ++turn) {
      const Seconds taken = seconds([&] { kernel<<<kCount / kBlock, kBlock>>>(out, a, b, kCount); });
      best = {std::min(best.wall, taken.wall), std::min(best.processor, taken.processor)};
    }
    const bool reduces = kernel == reduction;
    for (int i = 0; i < (reduces ? kCount / kBlock : kCount); ++i) {
      if (out[i] != (reduces ? 1.5f * kBlock : 2 * a[i] + 1)) return 1;
    }
    const char* name = reduces ? "reduction" : "element_wise";
    printf("%s_wall %g\n%s_processor %g\n", name, kCount / best.wall, name, kCount / best.processor);
  }
}
