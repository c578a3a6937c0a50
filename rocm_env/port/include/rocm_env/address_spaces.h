// CUDA's conversions between generic addresses and those within a state space.
//
// A shared or local address is the 32-bit offset that AMD GPUs use too, so translated PTX takes it as it is.
#pragma once

#include <hip/hip_runtime.h>

#define ROCM_ENV_ADDRESS_FUNCTION template <int = 0> __device__ inline __attribute__((always_inline))

#ifdef __HIP_DEVICE_COMPILE__
#define ROCM_ENV_IN_SPACE(space) __attribute__((address_space(space))) void*
#else
#define ROCM_ENV_IN_SPACE(space) void*
#endif

#define ROCM_ENV_ADDRESS_SPACE(name, space, Number)                       \
  ROCM_ENV_ADDRESS_FUNCTION size_t __cvta_generic_to_##name(const void* pointer) { \
    return Number(size_t((ROCM_ENV_IN_SPACE(space))pointer));             \
  }                                                                       \
  ROCM_ENV_ADDRESS_FUNCTION void* __cvta_##name##_to_generic(size_t address) {     \
    return (void*)(ROCM_ENV_IN_SPACE(space))size_t(Number(address));      \
  }
ROCM_ENV_ADDRESS_SPACE(global, 1, size_t)
ROCM_ENV_ADDRESS_SPACE(constant, 1, size_t)
ROCM_ENV_ADDRESS_SPACE(shared, 3, unsigned)
ROCM_ENV_ADDRESS_SPACE(local, 5, unsigned)

// Code from before CUDA 11 declares this itself, with C linkage.
extern "C" __device__ inline __attribute__((always_inline)) unsigned __nvvm_get_smem_pointer(void* pointer) {
  return unsigned(__cvta_generic_to_shared(pointer));
}

#undef ROCM_ENV_ADDRESS_SPACE
#undef ROCM_ENV_IN_SPACE
#undef ROCM_ENV_ADDRESS_FUNCTION
