// Included ahead of every GPU file, as nvcc includes cuda_runtime.h.
//
// supply.h says how these headers add to HIP's and correct them, whatever the SDK's version.
#pragma once

// nvcc lets device code call std::array::at and its like. Their error paths need a device side, which
// has to be declared ahead of <array>.
namespace std {
template <class... Details>
[[noreturn]] __attribute__((device)) inline void __throw_out_of_range_fmt(const char*, Details...) {
  __builtin_trap();
}
}  // namespace std

#include "indices.h"  // first, as it is what includes hip_runtime.h

// nvcc's own headers bring these in, and projects rely on that.
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "address_spaces.h"
#include "atomics.h"
#include "block_votes.h"
#include "host_maths.h"
#include "intrinsics.h"
#include "maths.h"
#include "overloads.h"
#include "rounded_arithmetic.h"
#include "simd.h"
#include "textures.h"
#include "vector_builtins.h"
#include "warp.h"

// torch's headers ask for this, but torch defines it for its own build only.
#ifndef TORCH_HIP_VERSION
#define TORCH_HIP_VERSION (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR)
#endif

// The porter puts one of these in place of __CUDA_ARCH__, in the project's own files.
#ifdef __HIP_DEVICE_COMPILE__
#define ROCM_ENV_SM_600 600
#define ROCM_ENV_SM_700 700
#define ROCM_ENV_SM_750 750
#define ROCM_ENV_SM_800 800
#define ROCM_ENV_SM_860 860
#define ROCM_ENV_SM_890 890
#define ROCM_ENV_SM_900 900
#endif

// The porter puts this in a kernel whose code is all in branches for newer GPUs.
#define ROCM_ENV_TRAP_EMPTY_KERNEL()                                                                           \
  do {                                                                                                         \
    if (!(threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z))                     \
      printf("%s:%d: this kernel is empty on the NVIDIA GPU that rocm-env emulates.\n", __FILE__, __LINE__);   \
    __builtin_trap();                                                                                          \
  } while (0)

// HIP's macro counts its arguments, and so splits `Tile<R, C>::threads` at the comma.
namespace rocm_env {
constexpr unsigned most_threads(unsigned threads, unsigned = 0, unsigned = 0) { return threads; }

// CUDA's second argument counts blocks for a multiprocessor, and HIP's counts waves for each of its four SIMDs.
constexpr unsigned least_waves(unsigned threads, unsigned blocks = 0, unsigned = 0) {
#ifdef __GFX9__
  constexpr unsigned lanes = 64, most = 8;
#else
  constexpr unsigned lanes = 32, most = 16;
#endif
  const unsigned waves = ((threads + lanes - 1) / lanes * blocks + 3) / 4;
  return waves < most ? waves : most;
}
}  // namespace rocm_env
#undef __launch_bounds__
#define __launch_bounds__(...)                                                           \
  __attribute__((amdgpu_flat_work_group_size(1, ::rocm_env::most_threads(__VA_ARGS__)),  \
                 amdgpu_waves_per_eu(::rocm_env::least_waves(__VA_ARGS__))))

#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __inline_hint__
#define __inline_hint__
#endif
#ifndef __maxnreg__
#define __maxnreg__(count)
#endif
#ifndef __builtin_align__
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))
#endif
