// Launching kernels.
#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "runtime/api.h"
#include "runtime/heap.h"
#include "runtime/hostcall.h"
#include "runtime/modules.h"

using namespace sim;

namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  hipStream_t stream;
};
thread_local std::vector<Configuration> configurations;

// The hidden arguments of code object version 5, and the HSA dispatch packet.
struct HiddenArguments {
  uint32_t block_count[3];
  uint16_t group_size[3], remainder[3];
  uint64_t reserved[2], global_offset[3];
  uint16_t dimensions;
  uint64_t printf_buffer, hostcall_buffer, grid_sync, heap, queue, completion_action;
  uint32_t dynamic_shared_bytes;
  char rest[132];
};
static_assert(offsetof(HiddenArguments, hostcall_buffer) == 80 && sizeof(HiddenArguments) == 256);

struct Packet {
  uint16_t header, dimensions, group_size[3], reserved;
  uint32_t grid_size[3], private_bytes, shared_bytes;
  uint64_t kernel, arguments, rest[2];
};

hipError_t check_limits(const Kernel& kernel, Extent grid, Extent block, size_t shared_bytes) {
  const auto fits = [](uint64_t blocks, uint64_t threads) { return blocks * threads - 1 < UINT32_MAX; };
  if (!fits(grid.x, block.x) || !fits(grid.y, block.y) || !fits(grid.z, block.z)) return hipErrorInvalidConfiguration;
  if (block.count() > kMaxThreadsPerBlock) return hipErrorInvalidConfiguration;
  if (block.count() > kernel.max_threads) return hipErrorLaunchFailure;
  const size_t limit = max_shared_bytes();
  return shared_bytes > limit || kernel.shared_bytes + shared_bytes > limit ? hipErrorInvalidValue : hipSuccess;
}

void launch(const Kernel& kernel, Extent grid, Extent block, void** arguments, uint32_t dynamic_shared_bytes) {
  const uint32_t shared_bytes = kernel.shared_bytes + dynamic_shared_bytes;
  const size_t packet_offset = kernel.implicit_offset + sizeof(HiddenArguments);
  const std::unique_ptr<char, bool (*)(void*)> memory(
      static_cast<char*>(allocate(packet_offset + sizeof(Packet), MemoryKind::internal)), release);
  if (!memory) throw Problem{ProblemKind::fault, "there is no memory left for the arguments of " + kernel.name};
  for (const Argument& argument : kernel.arguments) memcpy(memory.get() + argument.offset, *arguments++, argument.size);
  const uint64_t address = reinterpret_cast<uint64_t>(memory.get());
  const uint16_t x = block.x, y = block.y, z = block.z;
  new (memory.get() + kernel.implicit_offset) HiddenArguments{
      .block_count = {grid.x, grid.y, grid.z}, .group_size = {x, y, z}, .dimensions = 3,
      .hostcall_buffer = hostcall_buffer(), .grid_sync = kNotProvided, .heap = kNotProvided,
      .dynamic_shared_bytes = dynamic_shared_bytes};
  new (memory.get() + packet_offset) Packet{
      .dimensions = 3, .group_size = {x, y, z}, .grid_size = {grid.x * x, grid.y * y, grid.z * z},
      .private_bytes = kernel.private_bytes, .shared_bytes = shared_bytes, .arguments = address};
  try {
    execute({kernel, grid, block, shared_bytes, address, address + packet_offset});
  } catch (const Problem&) {
    reset_hostcalls();
    throw;
  }
}

template <class Work>
hipError_t with_kernel(const void* handle, Work work) {
  return reporting([&] {
    std::lock_guard lock(device_mutex());
    const Kernel* kernel = find_kernel(handle);
    return kernel ? outcome(work(*kernel)) : outcome(hipErrorInvalidDeviceFunction);
  });
}

}  // namespace

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, hipStream_t* stream) {
  if (configurations.empty()) return outcome(hipErrorMissingConfiguration);
  const Configuration& last = configurations.back();
  *grid = last.grid, *block = last.block, *shared_bytes = last.shared_bytes, *stream = last.stream;
  configurations.pop_back();
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* handle, dim3 blocks, dim3 threads, void** arguments, size_t shared, hipStream_t) {
  if (standing_error()) return synchronize();
  return with_kernel(handle, [&](const Kernel& kernel) {
    const Extent grid{blocks.x, blocks.y, blocks.z}, block{threads.x, threads.y, threads.z};
    const hipError_t error = check_limits(kernel, grid, block, shared);
    if (!error) launch(kernel, grid, block, arguments, shared);
    return error;
  });
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* handle) {
  return with_kernel(handle, [&](const Kernel& kernel) {
    hipFuncAttributes found{};
    found.maxThreadsPerBlock = kernel.max_threads;
    found.sharedSizeBytes = kernel.shared_bytes;
    found.localSizeBytes = kernel.private_bytes;
    found.maxDynamicSharedSizeBytes = max_shared_bytes() - kernel.shared_bytes;
    found.numRegs = 32;
    return answer(attributes, found);
  });
}

hipError_t hipFuncSetAttribute(const void* handle, hipFuncAttribute attribute, int value) {
  return with_kernel(handle, [&](const Kernel& kernel) {
    const bool sizes_shared = attribute == hipFuncAttributeMaxDynamicSharedMemorySize;
    return require(!sizes_shared || (value >= 0 && kernel.shared_bytes + size_t(value) <= max_shared_bytes()));
  });
}

hipError_t hipFuncSetCacheConfig(const void*, hipFuncCache_t) { return hipSuccess; }
hipError_t hipFuncSetSharedMemConfig(const void*, hipSharedMemConfig) { return hipSuccess; }

// Registers limit occupancy too, but the IR does not say how many a kernel takes.
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* handle, int threads, size_t shared) {
  return with_kernel(handle, [&](const Kernel& kernel) {
    if (threads <= 0) return hipErrorInvalidValue;
    const size_t by_memory = max_shared_bytes() / std::max<size_t>(kernel.shared_bytes + shared, 1);
    return answer(blocks, std::min<size_t>(2 * kMaxThreadsPerBlock / threads, by_memory));
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* handle, int threads,
                                                                 size_t shared, unsigned) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, shared);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* handle, size_t, int limit) {
  return with_kernel(handle, [&](const Kernel& kernel) {
    if (hipError_t error = hipDeviceGetAttribute(blocks, hipDeviceAttributeMultiprocessorCount, 0)) return error;
    return answer(threads, limit > 0 ? std::min<unsigned>(limit, kernel.max_threads) : kernel.max_threads);
  });
}
