#include <libsignal/common.h>

// One warp for each row.
__global__ void peak_kernel(const float* in, int rows, int columns, float* out) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  float best = 0;
  for (int i = threadIdx.x; i < columns; i += warpSize) best = louder(best, in[row * columns + i]);
  for (int step = 16; step; step /= 2) best = louder(best, __shfl_down_sync(0xffffffff, best, step));
  if (threadIdx.x == 0) out[row] = best;
}

static Tensor peak(Tensor rows) {
  Tensor peaks = torch::stable::new_empty(rows, {rows.size(0)});
  peak_kernel<<<(rows.size(0) + 3) / 4, dim3(32, 4), 0, current_stream(rows.get_device_index())>>>(
      static_cast<const float*>(rows.data_ptr()), rows.size(0), rows.size(1), static_cast<float*>(peaks.data_ptr()));
  STD_CUDA_KERNEL_LAUNCH_CHECK();
  return peaks;
}

STABLE_TORCH_LIBRARY_IMPL(stable_signal, CUDA, m) { m.impl("peak", TORCH_BOX(&peak)); }
