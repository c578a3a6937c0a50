// Plain CUDA, written for 32-lane warps.
#include <cuda_runtime.h>
#include <math_constants.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

#include <memory>

using tvm::ffi::TensorView;

namespace {

constexpr int kRowsPerBlock = 4;

// One warp for each row, in place.
__global__ void softmax_rows(float* values, int64_t rows, int64_t columns) {
  const int64_t row = int64_t(blockIdx.x) * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  values += row * columns;
  float largest = -CUDART_INF_F, total = 0.f;
  for (int64_t i = threadIdx.x; i < columns; i += warpSize) largest = fmaxf(largest, values[i]);
  for (int step = warpSize / 2; step; step /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, step));
  for (int64_t i = threadIdx.x; i < columns; i += warpSize) total += values[i] = expf(values[i] - largest);
  for (int step = warpSize / 2; step; step /= 2) total += __shfl_xor_sync(~0u, total, step);
  for (int64_t i = threadIdx.x; i < columns; i += warpSize) values[i] /= total;
}

void check(cudaError_t status) { TVM_FFI_CHECK(status == cudaSuccess, RuntimeError) << cudaGetErrorString(status); }

void launch(float* values, int64_t rows, int64_t columns, cudaStream_t stream) {
  const unsigned blocks = (rows + kRowsPerBlock - 1) / kRowsPerBlock;
  softmax_rows<<<blocks, dim3(32, kRowsPerBlock), 0, stream>>>(values, rows, columns);
  check(cudaGetLastError());
}

// Takes a matrix from any DLPack framework. One in host memory makes a round trip through the GPU.
void softmax(TensorView matrix) {
  const bool is_float = matrix.dtype() == DLDataType{kDLFloat, 32, 1};
  TVM_FFI_CHECK(matrix.ndim() == 2 && matrix.IsContiguous() && is_float, ValueError)
      << "softmax takes a contiguous float32 matrix";
  if (matrix.numel() == 0) return;
  auto* values = static_cast<float*>(matrix.data_ptr());
  const DLDevice device = matrix.device();
  if (device.device_type != kDLCPU) {
    check(cudaSetDevice(device.device_id));
    void* stream = TVMFFIEnvGetStream(device.device_type, device.device_id);
    return launch(values, matrix.size(0), matrix.size(1), static_cast<cudaStream_t>(stream));
  }
  const size_t bytes = matrix.numel() * sizeof(float);
  float* staged;
  check(cudaMalloc(&staged, bytes));
  const std::unique_ptr<float, void (*)(float*)> owner(staged, [](float* memory) { (void)cudaFree(memory); });
  check(cudaMemcpy(staged, values, bytes, cudaMemcpyHostToDevice));
  launch(staged, matrix.size(0), matrix.size(1), nullptr);
  check(cudaMemcpy(values, staged, bytes, cudaMemcpyDeviceToHost));
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(softmax_, softmax);
