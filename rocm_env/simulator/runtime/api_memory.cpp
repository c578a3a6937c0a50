// Allocating, copying and filling memory.
#include <algorithm>
#include <cstring>

#include "runtime/api.h"
#include "runtime/heap.h"
#include "runtime/modules.h"

using namespace sim;

namespace {

const Allocation& allocation_of(const void* pointer) { return allocation_near(reinterpret_cast<uint64_t>(pointer)); }

bool is_gpu_memory(const void* pointer) { return holds(allocation_of(pointer), reinterpret_cast<uint64_t>(pointer), 1); }

hipError_t take(void** pointer, size_t size, MemoryKind kind) {
  if (!pointer) return outcome(hipErrorInvalidValue);
  *pointer = size ? allocate(size, kind) : nullptr;
  return require(*pointer || !size, hipErrorOutOfMemory);
}

hipError_t give_back(void* pointer) { return require(!pointer || release(pointer)); }

// On hardware, a tensor lies within a larger allocation, so overrunning it damages its neighbours.
// Returns how many of the bytes may be touched.
size_t check_range(const char* action, const void* pointer, size_t size) {
  const Allocation& allocation = allocation_of(pointer);
  const uint64_t address = reinterpret_cast<uint64_t>(pointer);
  if (!allocation.base || holds(allocation, address, size)) return size;
  const std::string message = format("%s %zu bytes %s", action, size, describe_address(address).c_str());
  if (!goes_on_after_memory_faults()) throw Problem{ProblemKind::bad_access, message};
  log_memory_fault(message, message);
  return holds(allocation, address, 1) ? allocation.base + allocation.size - address : 0;
}

template <class T>
hipError_t fill(void* destination, T value, size_t count) {
  return reporting([&] {
    if (!count) return synchronize();
    count = check_range("hipMemset writes", destination, count * sizeof(T)) / sizeof(T);
    if (!is_gpu_memory(destination)) return outcome(hipErrorInvalidValue);
    std::fill_n(static_cast<T*>(destination), count, value);
    return synchronize();
  });
}

template <class Work>
hipError_t with_variable(const void* handle, size_t offset, size_t size, Work work) {
  return reporting([&] {
    const Variable variable = find_variable(handle);
    if (!variable.address) return outcome(hipErrorInvalidSymbol);
    if (offset > variable.size || size > variable.size - offset) return outcome(hipErrorInvalidValue);
    return work(Variable{variable.address + offset, variable.size});
  });
}

}  // namespace

hipError_t hipMalloc(void** pointer, size_t size) { return take(pointer, size, MemoryKind::device); }
hipError_t hipMallocAsync(void** pointer, size_t size, hipStream_t) { return hipMalloc(pointer, size); }
hipError_t hipMallocManaged(void** pointer, size_t size, unsigned) { return take(pointer, size, MemoryKind::managed); }
hipError_t hipHostMalloc(void** pointer, size_t size, unsigned) { return take(pointer, size, MemoryKind::pinned); }
hipError_t hipHostAlloc(void** pointer, size_t size, unsigned) { return take(pointer, size, MemoryKind::pinned); }
hipError_t hipMallocHost(void** pointer, size_t size) { return take(pointer, size, MemoryKind::pinned); }
hipError_t hipFree(void* pointer) { return give_back(pointer); }
hipError_t hipFreeAsync(void* pointer, hipStream_t) { return give_back(pointer); }
hipError_t hipHostFree(void* pointer) { return give_back(pointer); }
hipError_t hipFreeHost(void* pointer) { return give_back(pointer); }
hipError_t hipMemPrefetchAsync(const void*, size_t, int, hipStream_t) { return hipSuccess; }
hipError_t hipMemAdvise(const void*, size_t, hipMemoryAdvise, int) { return hipSuccess; }

hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 255) / 256 * 256;
  return hipMalloc(pointer, *pitch * height);
}

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned) {
  return is_gpu_memory(host) ? answer(device, host) : outcome(hipErrorInvalidValue);
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  if (free) *free = memory_capacity() - memory_in_use();
  if (total) *total = memory_capacity();
  return hipSuccess;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  hipPointerAttribute_t found{.type = hipMemoryTypeUnregistered};
  if (is_gpu_memory(pointer)) {
    const MemoryKind kind = allocation_of(pointer).kind;
    found.isManaged = kind == MemoryKind::managed;
    found.type = found.isManaged ? hipMemoryTypeManaged : kind == MemoryKind::pinned ? hipMemoryTypeHost : hipMemoryTypeDevice;
    found.devicePointer = const_cast<void*>(pointer);
    if (found.type != hipMemoryTypeDevice) found.hostPointer = found.devicePointer;
  }
  return answer(attributes, found);
}

// ROCm goes by the pointers, whatever direction is named.
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind) {
  return reporting([&] {
    if (!size) return synchronize();
    if (!to || !from) return outcome(hipErrorInvalidValue);
    const size_t readable = check_range("hipMemcpy reads", from, size);
    memmove(to, from, std::min(readable, check_range("hipMemcpy writes", to, size)));
    return synchronize();
  });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind kind, hipStream_t) {
  return hipMemcpy(to, from, size, kind);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t size, hipMemcpyKind kind, hipStream_t) {
  return hipMemcpy(to, from, size, kind);
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind kind) {
  hipError_t error = require(width <= to_pitch && width <= from_pitch, hipErrorInvalidPitchValue);
  for (size_t row = 0; row < height && !error; ++row) {
    error = hipMemcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width, kind);
  }
  return error;
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t) {
  return hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

hipError_t hipMemset(void* to, int byte, size_t size) { return fill<uint8_t>(to, byte, size); }
hipError_t hipMemsetAsync(void* to, int byte, size_t size, hipStream_t) { return fill<uint8_t>(to, byte, size); }
hipError_t hipMemsetD32(hipDeviceptr_t to, int word, size_t count) { return fill(to, word, count); }
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int word, size_t count, hipStream_t) { return fill(to, word, count); }

hipError_t hipMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
  hipError_t error = require(width <= pitch);
  for (size_t row = 0; row < height && !error; ++row) error = hipMemset(static_cast<char*>(to) + row * pitch, byte, width);
  return error;
}

hipError_t hipMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, hipStream_t) {
  return hipMemset2D(to, pitch, byte, width, height);
}

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return with_variable(symbol, 0, 0, [&](Variable variable) { return answer(address, variable.address); });
}

hipError_t hipGetSymbolSize(size_t* size, const void* symbol) {
  return with_variable(symbol, 0, 0, [&](Variable variable) { return answer(size, variable.size); });
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, hipMemcpyKind kind) {
  return with_variable(symbol, offset, size, [&](Variable to) { return hipMemcpy(to.address, from, size, kind); });
}

hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, hipMemcpyKind kind) {
  return with_variable(symbol, offset, size, [&](Variable from) { return hipMemcpy(to, from.address, size, kind); });
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset, hipMemcpyKind kind,
                                  hipStream_t) {
  return hipMemcpyToSymbol(symbol, from, size, offset, kind);
}

hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, hipMemcpyKind kind,
                                    hipStream_t) {
  return hipMemcpyFromSymbol(to, symbol, size, offset, kind);
}
