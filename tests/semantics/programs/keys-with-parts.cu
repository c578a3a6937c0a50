// A radix sort of structures through a decomposer, and an index taken apart by a structured binding.
#include <cub/cub.cuh>

#include <cstdio>

struct Job {
  int size;
  long long payload;
};

struct BySize {
  __device__ ::cuda::std::tuple<int&> operator()(Job& job) const { return {job.size}; }
};

__global__ void kernel(int* out) {
  using Sort = cub::BlockRadixSort<Job, 128, 1>;
  __shared__ Sort::TempStorage storage;
  auto [x, y, z] = threadIdx;
  const auto [column, row, layer] = blockIdx;
  Job jobs[1] = {{int(x * 37 % 50) - 20, x + y + z + 1000 * (column + 2 * row + layer)}};
  Sort(storage).SortDescending(jobs, BySize{});
  if (row) out[x] = jobs[0].payload;
}

int main() {
  int* out;
  cudaMallocManaged(&out, 128 * sizeof(int));
  kernel<<<dim3(1, 2), 128>>>(out);
  cudaDeviceSynchronize();
  for (int i = 0; i < 128; ++i) printf("%d ", out[i]);
  puts("");
}
