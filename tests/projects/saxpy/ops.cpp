#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

void launch_saxpy(float a, const float* x, float* y, int count, cudaStream_t stream);

at::Tensor saxpy(double a, const at::Tensor& x, const at::Tensor& y) {
  TORCH_CHECK(x.is_cuda() && y.is_cuda() && x.sizes() == y.sizes(), "x and y must be alike, on the GPU");
  at::Tensor input = x.contiguous(), result = y.clone(at::MemoryFormat::Contiguous);
  launch_saxpy(a, input.data_ptr<float>(), result.data_ptr<float>(), x.numel(),
               c10::cuda::getCurrentCUDAStream());
  return result;
}

TORCH_LIBRARY(saxpy, library) {
  library.def("saxpy", saxpy);
}
