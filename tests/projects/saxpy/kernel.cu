#include <cuda_runtime.h>

__global__ void saxpy_kernel(float a, const float* x, float* y, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

void launch_saxpy(float a, const float* x, float* y, int count, cudaStream_t stream) {
  saxpy_kernel<<<(count + 255) / 256, 256, 0, stream>>>(a, x, y, count);
}
