#include <hip/hip_runtime.h>

__global__ void square(int* values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

void fill_with_squares(int* values, int count) { square<<<1, count>>>(values); }
