// What old extensions still use of THC, which torch 1.11 removed.
#pragma once

#include <ATen/ATen.h>
#include <ATen/hip/HIPContext.h>
#include <c10/hip/HIPCachingAllocator.h>
#include <c10/hip/HIPException.h>

#ifdef __HIPCC__
#include <ATen/hip/DeviceUtils.cuh>
#endif

struct THCState;

#ifndef THCudaCheck
#define THCudaCheck(call) AT_CUDA_CHECK(call)
#endif

template <class T, int = 0>
C10_HOST_DEVICE inline T THCCeilDiv(T a, T b) {
  return (a + b - 1) / b;
}

inline void* THCudaMalloc(THCState*, size_t bytes) { return at::cuda::getCUDADeviceAllocator()->raw_allocate(bytes); }
inline void THCudaFree(THCState*, void* memory) { at::cuda::getCUDADeviceAllocator()->raw_deallocate(memory); }
