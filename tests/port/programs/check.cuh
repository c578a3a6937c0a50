// Each program is plain CUDA that checks itself against what CUDA documents.
#pragma once
#include <cuda_runtime.h>

#include <cstdio>

// `failed` gets the highest line whose check failed in some thread.
#define CHECK(truth) if (!(truth)) atomicMax(failed, __LINE__)

template <class... Rest>
int run(void (*kernel)(int*, Rest...), dim3 block, Rest... rest) {
  int *failed, line = -1;
  if (cudaMalloc(&failed, sizeof line) || cudaMemset(failed, 0, sizeof line)) return 1;
  kernel<<<1, block>>>(failed, rest...);
  if (cudaMemcpy(&line, failed, sizeof line, cudaMemcpyDeviceToHost) || line) printf("failed at line %d\n", line);
  return line != 0;
}
