// Overloads of CUDA's C++ API. Most take a kernel where HIP's take only a void pointer.
#pragma once

#include <hip/hip_runtime.h>

template <int = 0>
inline hipError_t hipEventCreate(hipEvent_t* event, unsigned flags) {
  return hipEventCreateWithFlags(event, flags);
}

template <class T>
inline hipError_t hipHostGetDevicePointer(T** on_device, void* on_host, unsigned flags) {
  return hipHostGetDevicePointer(reinterpret_cast<void**>(const_cast<typename std::remove_cv<T>::type**>(on_device)), on_host, flags);
}

template <class... Parameters>
inline hipError_t hipFuncSetAttribute(void (*kernel)(Parameters...), hipFuncAttribute attribute, int value) {
  return hipFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class... Parameters>
inline hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, void (*kernel)(Parameters...)) {
  return hipFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class... Parameters>
inline hipError_t hipFuncSetCacheConfig(void (*kernel)(Parameters...), hipFuncCache_t preference) {
  return hipFuncSetCacheConfig(reinterpret_cast<const void*>(kernel), preference);
}

template <class... Parameters>
inline hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                                  size_t shared_bytes = 0, hipStream_t stream = nullptr) {
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments, shared_bytes, stream);
}

// The porter puts this in a kernel whose work is all in branches for other GPUs.
#define ROCM_ENV_TRAP_EMPTY_KERNEL()                                                                           \
  do {                                                                                                         \
    if (!(threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z))                     \
      printf("%s:%d: this kernel is empty on the NVIDIA GPU that rocm-env poses as.\n", __FILE__, __LINE__);   \
    __builtin_trap();                                                                                          \
  } while (0)
