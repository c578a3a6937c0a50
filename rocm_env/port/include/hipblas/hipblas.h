// Found ahead of the SDK's header of this name. cuBLAS takes __half, where hipBLAS by default takes bit patterns.
#pragma once

#if defined(__cplusplus) && !defined(HIPBLAS_USE_HIP_HALF)
#define HIPBLAS_USE_HIP_HALF
#endif

#include_next <hipblas/hipblas.h>

#ifdef __cplusplus
extern "C++" {
// cuBLAS's header brings bfloat16 along, and through it so do torch's.
#include <hip/hip_bf16.h>

// cuBLAS also takes a data type where the Ex products ask for a compute type.
namespace rocm_env {
inline hipblasComputeType_t compute_type(hipDataType type) {
  if (type == HIP_R_16F) return HIPBLAS_COMPUTE_16F;
  if (type == HIP_R_32I) return HIPBLAS_COMPUTE_32I;
  if (type == HIP_R_32F || type == HIP_C_32F) return HIPBLAS_COMPUTE_32F;
  if (type == HIP_R_64F || type == HIP_C_64F) return HIPBLAS_COMPUTE_64F;
  return hipblasComputeType_t(15);  // none: hipBLAS then fails, as cuBLAS does
}
}  // namespace rocm_env

template <class Algorithm>
hipblasStatus_t hipblasGemmEx(hipblasHandle_t handle, hipblasOperation_t op_a, hipblasOperation_t op_b, int m, int n, int k,
                              const void* alpha, const void* a, hipDataType a_type, int lda, const void* b,
                              hipDataType b_type, int ldb, const void* beta, void* c, hipDataType c_type, int ldc,
                              hipDataType type, Algorithm algorithm) {
  return hipblasGemmEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                       rocm_env::compute_type(type), algorithm);
}

template <class Algorithm>
hipblasStatus_t hipblasGemmBatchedEx(hipblasHandle_t handle, hipblasOperation_t op_a, hipblasOperation_t op_b, int m, int n,
                                     int k, const void* alpha, const void* const a[], hipDataType a_type, int lda,
                                     const void* const b[], hipDataType b_type, int ldb, const void* beta, void* const c[],
                                     hipDataType c_type, int ldc, int count, hipDataType type, Algorithm algorithm) {
  return hipblasGemmBatchedEx(handle, op_a, op_b, m, n, k, alpha, const_cast<const void**>(a), a_type, lda,
                              const_cast<const void**>(b), b_type, ldb, beta, const_cast<void**>(c), c_type, ldc, count,
                              rocm_env::compute_type(type), algorithm);
}

template <class Algorithm>
hipblasStatus_t hipblasGemmStridedBatchedEx(hipblasHandle_t handle, hipblasOperation_t op_a, hipblasOperation_t op_b, int m,
                                            int n, int k, const void* alpha, const void* a, hipDataType a_type, int lda,
                                            hipblasStride a_stride, const void* b, hipDataType b_type, int ldb,
                                            hipblasStride b_stride, const void* beta, void* c, hipDataType c_type, int ldc,
                                            hipblasStride c_stride, int count, hipDataType type, Algorithm algorithm) {
  return hipblasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, a_stride, b, b_type, ldb, b_stride,
                                     beta, c, c_type, ldc, c_stride, count, rocm_env::compute_type(type), algorithm);
}
}
#endif
