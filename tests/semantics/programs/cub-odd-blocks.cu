// CUB's block algorithms in a two-dimensional block of three warps, and a warp's while its neighbour is elsewhere.
#include <cstdio>
#include <cub/cub.cuh>

__global__ void kernel(int* out, int n) {
  using Reduce = cub::BlockReduce<int, 8, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 12>;
  using Scan = cub::BlockScan<int, 8, cub::BLOCK_SCAN_WARP_SCANS, 12>;
  using Load = cub::BlockLoad<int, 8, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE, 12>;
  using Store = cub::BlockStore<int, 8, 2, cub::BLOCK_STORE_TRANSPOSE, 12>;
  __shared__ Store::TempStorage store;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Scan::TempStorage scan;
  __shared__ Load::TempStorage load;
  __shared__ cub::WarpScan<int>::TempStorage warps[3];
  __shared__ int tile[192];
  const int me = threadIdx.x + 8 * threadIdx.y;
  tile[me] = me * n % 101, tile[me + 96] = -me * n % 37;
  __syncthreads();
  int keys[2], before, in_warp = 0;
  Load(load).Load(tile, keys);
  Scan(scan).ExclusiveSum(keys[1], before);
  const int sum = Reduce(reduce).Sum(keys[0]);
  if (me / 32 != 0) cub::WarpScan<int>(warps[me / 32]).InclusiveSum(me, in_warp);
  __syncthreads();
  const int second = keys[1];  // a transposing store may change its items
  Store(store).Store(tile, keys);
  __syncthreads();
  out[me] = before + 7 * second + 3 * tile[191 - me] + 1000 * in_warp + (me ? 0 : 100000 * sum);
}

int main() {
  int results[96] = {}, *out;
  cudaMalloc(&out, sizeof results);
  cudaMemset(out, 0, sizeof results);
  kernel<<<1, dim3(8, 12)>>>(out, 13);
  if (cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost) != cudaSuccess) puts("failed");
  for (int value : results) printf("%d ", value);
  puts("");
}
