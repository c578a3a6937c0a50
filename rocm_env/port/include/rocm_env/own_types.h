// Decides whether the vector, half and bfloat16 types are ours, which behave as CUDA's, or the SDK's.
//
// A library that builds on the insides of HIP's types needs -DROCM_ENV_OWN_TYPES=0, for all of a project's files.
#pragma once

#ifndef ROCM_ENV_OWN_TYPES
#if defined(__clang__) && defined(__cplusplus) && __cplusplus >= 201703L
#define ROCM_ENV_OWN_TYPES 1
#else
#define ROCM_ENV_OWN_TYPES 0
#endif
#endif
