// The one simulated device, and errors.
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "runtime/api.h"
#include "runtime/heap.h"
#include "runtime/kernel.h"

using namespace sim;

namespace {

thread_local hipError_t last_error = hipSuccess;

hipDeviceProp_t describe_device() {
  hipDeviceProp_t device{};
  const char* gfx = getenv("ROCM_ENV_SIM_GFX");
  snprintf(device.gcnArchName, sizeof device.gcnArchName, "%s", gfx ? gfx : "gfx000");
  snprintf(device.name, sizeof device.name, "rocm-env simulator (%s)", device.gcnArchName);
  if (const char* isa = getenv("ROCM_ENV_SIM_ISA")) sscanf(isa, "%d.%d", &device.major, &device.minor);
  device.warpSize = wave_size();
  device.totalGlobalMem = memory_capacity();
  device.sharedMemPerBlock = device.sharedMemPerBlockOptin = max_shared_bytes();
  device.sharedMemPerMultiprocessor = device.maxSharedMemoryPerMultiProcessor = max_shared_bytes();
  device.maxThreadsPerBlock = device.maxThreadsDim[0] = device.maxThreadsDim[1] = device.maxThreadsDim[2] = kMaxThreadsPerBlock;
  device.maxGridSize[0] = INT_MAX;
  device.maxGridSize[1] = device.maxGridSize[2] = 65536;
  device.multiProcessorCount = kComputeUnits;
  device.maxThreadsPerMultiProcessor = 2 * kMaxThreadsPerBlock;
  device.maxBlocksPerMultiProcessor = kMaxBlocksPerUnit;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.totalConstMem = device.memPitch = INT_MAX;
  device.clockRate = device.clockInstructionRate = device.memoryClockRate = 100'000;
  device.l2CacheSize = 4 << 20;
  device.memoryBusWidth = 256;
  device.canMapHostMemory = device.unifiedAddressing = device.managedMemory = device.concurrentKernels = 1;
  device.cooperativeLaunch = 1;
  return device;
}

const hipDeviceProp_t& device() {
  static const hipDeviceProp_t properties = describe_device();
  return properties;
}

hipError_t check_device(int index) { return require(index == 0, hipErrorInvalidDevice); }

std::pair<const char*, const char*> name_and_text(hipError_t error) {
  switch (error) {
#define ERROR(name, text) case name: return {#name, text}
    ERROR(hipSuccess, "no error");
    ERROR(hipErrorInvalidValue, "invalid argument");
    ERROR(hipErrorOutOfMemory, "out of memory");
    ERROR(hipErrorInvalidConfiguration, "invalid configuration argument");
    ERROR(hipErrorInvalidPitchValue, "invalid pitch argument");
    ERROR(hipErrorInvalidSymbol, "invalid device symbol");
    ERROR(hipErrorMissingConfiguration, "__global__ function call is not configured");
    ERROR(hipErrorInvalidDeviceFunction, "invalid device function");
    ERROR(hipErrorInvalidDevice, "invalid device ordinal");
    ERROR(hipErrorNoBinaryForGpu, "no kernel image is available for execution on the device");
    ERROR(hipErrorInvalidHandle, "invalid resource handle");
    ERROR(hipErrorNotReady, "device not ready");
    ERROR(hipErrorIllegalAddress, "an illegal memory access was encountered");
    ERROR(hipErrorLaunchTimeOut, "the launch timed out and was terminated");
    ERROR(hipErrorAssert, "device-side assert triggered");
    ERROR(hipErrorLaunchFailure, "unspecified launch failure");
    ERROR(hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch");
    ERROR(hipErrorNotSupported, "operation not supported");
    default: return {"hipErrorUnknown", "unknown error"};
  }
}

}  // namespace

size_t sim::max_shared_bytes() { return setting("ROCM_ENV_SIM_SHARED_BYTES", 65536); }

hipError_t sim::outcome(hipError_t error) {
  if (error && error != standing_error()) last_error = error;
  return error;
}

hipError_t hipPeekAtLastError() {
  if (last_error) note_error_seen();
  return standing_error() ? synchronize() : last_error;
}

hipError_t hipGetLastError() {
  const hipError_t error = hipPeekAtLastError();
  if (!standing_error()) last_error = hipSuccess;
  return error;
}

const char* hipGetErrorName(hipError_t error) { return name_and_text(error).first; }

// A program that checks what the launch itself returned comes here with it.
const char* hipGetErrorString(hipError_t error) {
  if (error && error == last_error) note_error_seen();
  return name_and_text(error).second;
}

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipGetDeviceCount(int* count) { return answer(count, 1); }
hipError_t hipGetDevice(int* index) { return answer(index, 0); }
hipError_t hipSetDevice(int index) { return check_device(index); }
hipError_t hipSetDeviceFlags(unsigned) { return hipSuccess; }
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t) { return hipSuccess; }
hipError_t hipDeviceSynchronize() { return synchronize(); }
hipError_t hipDeviceReset() { return hipSuccess; }
hipError_t hipDeviceCanAccessPeer(int* can, int, int) { return answer(can, 0); }
hipError_t hipDriverGetVersion(int* version) { return answer(version, HIP_VERSION); }
hipError_t hipRuntimeGetVersion(int* version) { return answer(version, HIP_VERSION); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int index) {
  return index ? check_device(index) : answer(properties, device());
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int index) {
  if (index) return check_device(index);
  switch (attribute) {
#define ATTRIBUTE(name, field) case hipDeviceAttribute##name: return answer(value, device().field)
    ATTRIBUTE(WarpSize, warpSize);
    ATTRIBUTE(MaxThreadsPerBlock, maxThreadsPerBlock);
    ATTRIBUTE(MaxBlockDimX, maxThreadsDim[0]);
    ATTRIBUTE(MaxBlockDimY, maxThreadsDim[1]);
    ATTRIBUTE(MaxBlockDimZ, maxThreadsDim[2]);
    ATTRIBUTE(MaxGridDimX, maxGridSize[0]);
    ATTRIBUTE(MaxGridDimY, maxGridSize[1]);
    ATTRIBUTE(MaxGridDimZ, maxGridSize[2]);
    ATTRIBUTE(MaxSharedMemoryPerBlock, sharedMemPerBlock);
    ATTRIBUTE(SharedMemPerBlockOptin, sharedMemPerBlockOptin);
    ATTRIBUTE(SharedMemPerMultiprocessor, sharedMemPerMultiprocessor);
    ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor);
    ATTRIBUTE(MultiprocessorCount, multiProcessorCount);
    ATTRIBUTE(PhysicalMultiProcessorCount, multiProcessorCount);
    ATTRIBUTE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor);
    ATTRIBUTE(MaxBlocksPerMultiProcessor, maxBlocksPerMultiProcessor);
    ATTRIBUTE(MaxRegistersPerBlock, regsPerBlock);
    ATTRIBUTE(MaxRegistersPerMultiprocessor, regsPerMultiprocessor);
    ATTRIBUTE(ComputeCapabilityMajor, major);
    ATTRIBUTE(ComputeCapabilityMinor, minor);
    ATTRIBUTE(TotalConstantMemory, totalConstMem);
    ATTRIBUTE(ClockRate, clockRate);
    ATTRIBUTE(WallClockRate, clockRate);
    ATTRIBUTE(MemoryClockRate, memoryClockRate);
    ATTRIBUTE(MemoryBusWidth, memoryBusWidth);
    ATTRIBUTE(L2CacheSize, l2CacheSize);
    ATTRIBUTE(ManagedMemory, managedMemory);
    ATTRIBUTE(UnifiedAddressing, unifiedAddressing);
    ATTRIBUTE(CanMapHostMemory, canMapHostMemory);
    ATTRIBUTE(ConcurrentKernels, concurrentKernels);
    ATTRIBUTE(CooperativeLaunch, cooperativeLaunch);
    ATTRIBUTE(Integrated, integrated);
    ATTRIBUTE(AsicRevision, asicRevision);
    ATTRIBUTE(PageableMemoryAccess, pageableMemoryAccess);
    default: return hipError_t(rocm_env_sim_unsupported(format("the device attribute %d", attribute).c_str()));
  }
}
