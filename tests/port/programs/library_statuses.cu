// A switch over a library's statuses compiles, with those that HIP never returns.
#include <cublas_v2.h>
#include <cusolverDn.h>

int code(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_INTERNAL_ERROR: return 1;
    case CUBLAS_STATUS_NOT_SUPPORTED: return 2;
    case CUBLAS_STATUS_LICENSE_ERROR: return 3;
    default: return 0;
  }
}

int code(cusolverStatus_t status) {
  switch (status) {
    case CUSOLVER_STATUS_INTERNAL_ERROR: return 1;
    case CUSOLVER_STATUS_NOT_SUPPORTED: return 2;
    case CUSOLVER_STATUS_INVALID_LICENSE: return 3;
    default: return 0;
  }
}

int main() { return code(CUBLAS_STATUS_LICENSE_ERROR) != 3 || code(CUSOLVER_STATUS_INVALID_LICENSE) != 3; }
