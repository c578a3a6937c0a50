// Found ahead of the SDK's header of this name. cuBLAS takes __half, where hipBLAS by default takes bit patterns.
#pragma once

#if defined(__cplusplus) && !defined(HIPBLAS_USE_HIP_HALF)
#define HIPBLAS_USE_HIP_HALF
#endif

#include_next <hipblas/hipblas.h>
