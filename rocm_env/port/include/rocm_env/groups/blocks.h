// The grid, the block, and a group whose kind is known only at run time.
#pragma once

#include "../warp.h"

namespace cooperative_groups {

class thread_group {
 public:
  ROCM_ENV_DEVICE unsigned long long num_threads() const { return size_; }
  ROCM_ENV_DEVICE unsigned long long size() const { return size_; }
  ROCM_ENV_DEVICE unsigned long long thread_rank() const { return rank_; }

  ROCM_ENV_DEVICE void sync() const {
    if (kind_ == Kind::grid) __ockl_grid_sync();
    else if (kind_ == Kind::block) __syncthreads();
    else if (kind_ == Kind::within_wave) rocm_env::sync_wave();
    else __builtin_trap();  // CUDA too cannot sync a tile of several warps through this class
  }

 protected:
  enum class Kind { grid, block, within_wave, wide_tile };

  ROCM_ENV_DEVICE thread_group(Kind kind, unsigned long long size, unsigned long long rank)
      : kind_(kind), size_(size), rank_(rank) {}

 private:
  friend __device__ thread_group tiled_partition(const thread_group& parent, unsigned size);

  Kind kind_;
  unsigned long long size_, rank_;
};

__device__ inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
  const bool is_power_of_two = size && !(size & (size - 1));
  if (!is_power_of_two || size > __builtin_amdgcn_wavefrontsize() || parent.kind_ == thread_group::Kind::grid)
    __builtin_trap();
  const unsigned rank = parent.rank_, left = parent.size_ - (rank & ~(size - 1));
  return {thread_group::Kind::within_wave, left < size ? left : size, rank & (size - 1)};
}

namespace details {

ROCM_ENV_DEVICE unsigned rank_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

struct arrival {};

}  // namespace details

// Wide tiles have shared memory of their own here, so this holds nothing.
template <unsigned largest_block = 1024>
struct block_tile_memory {};

class thread_block : public thread_group {
 public:
  using arrival_token = details::arrival;

  ROCM_ENV_DEVICE thread_block() : thread_group(Kind::block, size(), thread_rank()) {}

  static ROCM_ENV_DEVICE void sync() { __syncthreads(); }
  static ROCM_ENV_DEVICE arrival_token barrier_arrive() { return {}; }
  static ROCM_ENV_DEVICE void barrier_wait(arrival_token&&) { sync(); }
  static ROCM_ENV_DEVICE unsigned thread_rank() { return details::rank_in_block(); }
  static ROCM_ENV_DEVICE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static ROCM_ENV_DEVICE unsigned size() { return num_threads(); }
  static ROCM_ENV_DEVICE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static ROCM_ENV_DEVICE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static ROCM_ENV_DEVICE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static ROCM_ENV_DEVICE dim3 group_dim() { return dim_threads(); }
};

class grid_group : public thread_group {
 public:
  using arrival_token = details::arrival;

  ROCM_ENV_DEVICE grid_group() : thread_group(Kind::grid, size(), thread_rank()) {}

  static ROCM_ENV_DEVICE bool is_valid() { return __ockl_grid_is_valid(); }
  static ROCM_ENV_DEVICE void sync() {
    if (!is_valid()) __builtin_trap();  // the launch was not cooperative
    __ockl_grid_sync();
  }
  static ROCM_ENV_DEVICE arrival_token barrier_arrive() { return {}; }
  static ROCM_ENV_DEVICE void barrier_wait(arrival_token&&) { sync(); }
  static ROCM_ENV_DEVICE unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static ROCM_ENV_DEVICE unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static ROCM_ENV_DEVICE unsigned long long size() { return num_threads(); }
  static ROCM_ENV_DEVICE unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
  }
  static ROCM_ENV_DEVICE unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static ROCM_ENV_DEVICE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static ROCM_ENV_DEVICE dim3 group_dim() { return dim_blocks(); }
  static ROCM_ENV_DEVICE dim3 block_index() { return thread_block::group_index(); }
  static ROCM_ENV_DEVICE dim3 dim_threads() {
    return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
  }
  static ROCM_ENV_DEVICE dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z);
  }
};

ROCM_ENV_DEVICE grid_group this_grid() { return {}; }
ROCM_ENV_DEVICE thread_block this_thread_block() { return {}; }

template <unsigned largest_block>
ROCM_ENV_DEVICE thread_block this_thread_block(block_tile_memory<largest_block>&) {
  return {};
}

template <class Group>
ROCM_ENV_DEVICE void sync(const Group& group) {
  group.sync();
}

template <class Group>
ROCM_ENV_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}

template <class Group>
ROCM_ENV_DEVICE auto group_size(const Group& group) -> decltype(group.num_threads()) {
  return group.num_threads();
}

}  // namespace cooperative_groups
