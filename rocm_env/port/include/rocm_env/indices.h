// threadIdx and its kin, which in CUDA convert to uint3. HIP's convert to dim3 only.
#pragma once

// This comes ahead of the macros, as its structures have members named blockDim and gridDim.
#include <hip/hip_runtime_api.h>

#define threadIdx rocm_env_sdk_threadIdx
#define blockIdx rocm_env_sdk_blockIdx
#define blockDim rocm_env_sdk_blockDim
#define gridDim rocm_env_sdk_gridDim
#include <hip/hip_runtime.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
// HIP leaves these defined, and projects have constants of the same names.
#undef MASK1
#undef MASK2
#undef HW_ID

#include <utility>

namespace rocm_env {

template <class Sdk>
struct Index : Sdk {
  __device__ __attribute__((always_inline)) operator uint3() const { return {this->x, this->y, this->z}; }

  // For `auto [x, y, z] = blockIdx`.
  template <std::size_t axis>
  __device__ __attribute__((always_inline)) unsigned get() const {
    return axis == 0 ? unsigned(this->x) : axis == 1 ? unsigned(this->y) : unsigned(this->z);
  }
};

}  // namespace rocm_env

template <class Sdk>
struct std::tuple_size<rocm_env::Index<Sdk>> : std::integral_constant<std::size_t, 3> {};
template <std::size_t axis, class Sdk>
struct std::tuple_element<axis, rocm_env::Index<Sdk>> {
  using type = unsigned;
};

#define ROCM_ENV_INDEX(name) \
  extern const __device__ __attribute__((weak)) rocm_env::Index<std::remove_const_t<decltype(rocm_env_sdk_##name)>> name;
ROCM_ENV_INDEX(threadIdx)
ROCM_ENV_INDEX(blockIdx)
ROCM_ENV_INDEX(blockDim)
ROCM_ENV_INDEX(gridDim)
#undef ROCM_ENV_INDEX
