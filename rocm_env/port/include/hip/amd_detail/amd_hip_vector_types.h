// Found ahead of the SDK's header of this name. Its guard keeps that one out where it is included by a relative path.
#pragma once

#include <hip/hip_version.h>
#include <rocm_env/own_types.h>

// The texture functions of earlier releases need constructors that CUDA's vectors lack.
#if ROCM_ENV_OWN_TYPES && HIP_VERSION_MAJOR >= 7
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H
#include <rocm_env/vectors.h>
#else
#include_next <hip/amd_detail/amd_hip_vector_types.h>
#endif
