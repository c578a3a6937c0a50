// Stands in for amdhip64_7.dll. It runs no kernel; it keeps the name and the grid of the last launch.
#include <hip/hip_runtime.h>

#define EXPORT extern "C" __declspec(dllexport)

static struct {
  const void* handle;
  const char* name;
} kernels[16];
static int kernel_count;
static unsigned grid_x, block_x;

extern "C" {
__declspec(dllexport) const char* last_kernel;
__declspec(dllexport) unsigned last_threads;
}

EXPORT void* __hipRegisterFatBinary(void* wrapper) { return wrapper; }
EXPORT void __hipUnregisterFatBinary(void*) {}
EXPORT void __hipRegisterVar() {}
EXPORT void __hipRegisterManagedVar() {}
EXPORT void __hipRegisterSurface() {}
EXPORT void __hipRegisterTexture() {}
EXPORT void __hipRegisterFunction(void*, const void* handle, const char* name) { kernels[kernel_count++] = {handle, name}; }
EXPORT hipError_t hipSetDevice(int) { return hipSuccess; }
EXPORT hipError_t hipDeviceSynchronize() { return hipSuccess; }

EXPORT hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, unsigned long long, hipStream_t) {
  grid_x = grid.x, block_x = block.x;
  return hipSuccess;
}

EXPORT hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, unsigned long long*, hipStream_t*) {
  grid->x = grid_x, block->x = block_x;
  return hipSuccess;
}

EXPORT hipError_t hipLaunchKernel(const void* handle, dim3 grid, dim3 block, void**, unsigned long long, hipStream_t) {
  for (int index = 0; index < kernel_count; ++index) {
    if (kernels[index].handle == handle) last_kernel = kernels[index].name;
  }
  last_threads = grid.x * block.x;
  return hipSuccess;
}
