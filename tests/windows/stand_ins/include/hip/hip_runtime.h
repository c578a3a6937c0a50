// Stands in for HIP's header, which needs MSVC's: all that a launch takes, and nothing else.
#pragma once

#ifdef __HIP__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
struct Index {
  unsigned x;
};
#define blockIdx (Index{__builtin_amdgcn_workgroup_id_x()})
#define blockDim (Index{__builtin_amdgcn_workgroup_size_x()})
#define threadIdx (Index{__builtin_amdgcn_workitem_id_x()})
#endif

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1) : x(x), y(1), z(1) {}
};
typedef struct ihipStream_t* hipStream_t;
enum hipError_t { hipSuccess };

extern "C" {
hipError_t __hipPushCallConfiguration(dim3, dim3, unsigned long long = 0, hipStream_t = nullptr);
hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long long, hipStream_t);
hipError_t hipSetDevice(int);
hipError_t hipDeviceSynchronize();
}
