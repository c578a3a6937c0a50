// HIP's own header, and then what the porter puts in place of questions about the GPU. Files for the host's
// compiler get no prelude, but each that asks such a question has included this.
#pragma once

#ifndef __cplusplus
#include_next <hip/hip_runtime_api.h>
#else

// In code for 32 lanes the porter renames every `warpSize`, so the device's properties get that member too.
#pragma push_macro("warpSize")
#undef warpSize
#define warpSize warpSize; static constexpr int rocm_env_warpSize = 32
#include_next <hip/hip_runtime_api.h>
#pragma pop_macro("warpSize")

extern "C++" {
#include <rocm_env/gpu_queries.h>
}
#endif
