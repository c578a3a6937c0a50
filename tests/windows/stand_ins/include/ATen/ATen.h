// Stands in for torch's header, which needs MSVC's.
#pragma once

namespace c10::cuda {
__declspec(dllimport) int current_device();
}

namespace at {
struct Tensor {
  void* values;
  int count, on_gpu;

  bool is_cuda() const { return on_gpu; }
  int get_device() const { return c10::cuda::current_device(); }
  int numel() const { return count; }
  template <class T>
  T* data_ptr() const { return static_cast<T*>(values); }
};
}  // namespace at

#define TORCH_CHECK(condition) ((condition) ? void() : __builtin_trap())
