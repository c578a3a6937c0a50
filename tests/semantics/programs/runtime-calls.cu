// The less usual calls of the runtime, and the numbers that they answer with.
#include <cstdio>
#include <initializer_list>

__device__ int table[4];

__global__ void kernel(int* out, size_t pitch) { out[threadIdx.y * pitch / 4 + threadIdx.x] += table[threadIdx.x] + threadIdx.y; }

int main() {
  int values[2][3] = {{1, 2, 3}, {4, 5, 6}}, *rows, *spare, *pinned, *mapped, block, grid;
  size_t pitch, size;
  void* symbol;
  cudaMallocPitch(&rows, &pitch, 12, 2);
  cudaMemcpy2DAsync(rows, pitch, values, 12, 12, 2, cudaMemcpyDefault, cudaStreamPerThread);
  cudaMemcpyToSymbolAsync(table, values[1], 8, 4, cudaMemcpyHostToDevice, cudaStreamPerThread);
  kernel<<<1, dim3(3, 2), 0, cudaStreamPerThread>>>(rows, pitch);
  cudaStreamSynchronize(cudaStreamPerThread);
  cudaMemset2D(rows, pitch, 1, 1, 2);
  cudaMemcpy2D(values, 12, rows, pitch, 12, 2, cudaMemcpyDeviceToHost);
  for (auto& row : values) printf("%d %d %d\n", row[0], row[1], row[2]);
  cudaGetSymbolAddress(&symbol, table), cudaGetSymbolSize(&size, table);
  cudaMallocAsync(&spare, 16, 0);
  cudaMemcpyAsync(spare, symbol, size, cudaMemcpyDeviceToDevice);
  cudaHostAlloc(&pinned, 16, cudaHostAllocMapped);
  cudaHostGetDevicePointer(&mapped, pinned, 0);
  cudaMemcpy(mapped, spare, 16, cudaMemcpyDefault);
  cudaFreeAsync(spare, 0), cudaDeviceSynchronize();
  printf("%zu %d %d\n", size, pinned[1], pinned[2]);
  for (const void* pointer : {(void*)values, (void*)pinned, (void*)rows}) {
    cudaPointerAttributes attributes;
    const int status = cudaPointerGetAttributes(&attributes, pointer);
    printf("%d %d\n", status, int(attributes.type));
  }
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, kernel);
  printf("%d %d\n", grid > 0 && block % 32 == 0, int(cudaGetLastError()));
}
