// Tiles whose size is known to the compiler: within a warp, or of several warps and perhaps of several waves.
#pragma once

#include "warps.h"

namespace cooperative_groups {

namespace details {

// One counter for each tile of each size from 64 up, in a block of 1,024 threads.
ROCM_ENV_DEVICE unsigned* arrivals() {
  __shared__ unsigned counters[32];
  return counters;
}

// A value for each warp of the block.
template <class T>
ROCM_ENV_DEVICE T* warp_slots() {
  alignas(T) __shared__ unsigned char bytes[32 * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

template <unsigned Size>
class tile : public thread_group {
  static_assert(Size && Size <= 1024 && !(Size & (Size - 1)), "a tile's size is a power of two, up to 1024");

 public:
  static __host__ __device__ constexpr unsigned num_threads() { return Size; }
  static __host__ __device__ constexpr unsigned size() { return Size; }
  static ROCM_ENV_DEVICE unsigned thread_rank() { return rank_in_block() % Size; }
  ROCM_ENV_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  ROCM_ENV_DEVICE unsigned meta_group_size() const { return meta_size_; }

  static ROCM_ENV_DEVICE unsigned members() {
    static_assert(Size <= 32, "only a tile within one warp can do this");
    return ~0u >> (32 - Size) << first_lane() % 32;
  }

  static ROCM_ENV_DEVICE void sync() {
    meet();
    if (Size <= 32 || Size <= __builtin_amdgcn_wavefrontsize()) rocm_env::sync_wave();
    else sync_waves();
  }

  template <class T>
  static ROCM_ENV_DEVICE T shfl(T value, int rank) {
    if constexpr (Size <= 32) {
      return meet(), rocm_env::shuffle_index(value, rank, Size);
    } else {
      T* slot = warp_slots<T>() + rank_in_block() / Size * (Size / 32);
      if (thread_rank() == rank % Size) *slot = value;
      sync();
      value = *slot;
      sync();
      return value;
    }
  }

  static ROCM_ENV_DEVICE int any(int vote) {
    if constexpr (Size <= 32) return ballot(vote) != 0;
    else return across_warps(int(rocm_env::ballot(vote) != 0), Size / 32, [](int a, int b) { return a | b; });
  }
  static ROCM_ENV_DEVICE int all(int vote) { return !any(!vote); }

  // CUDA has the rest for 32 lanes at most. Code that was written for 64-lane waves uses them on one wave.
  using Votes = typename std::conditional<Size <= 32, unsigned, unsigned long long>::type;

  template <class T>
  static ROCM_ENV_DEVICE T shfl_up(T value, unsigned delta) {
    return meet_in_wave(), rocm_env::shuffle_up(value, delta, Size);
  }
  template <class T>
  static ROCM_ENV_DEVICE T shfl_down(T value, unsigned delta) {
    return meet_in_wave(), rocm_env::shuffle_down(value, delta, Size);
  }
  template <class T>
  static ROCM_ENV_DEVICE T shfl_xor(T value, unsigned bits) {
    return meet_in_wave(), rocm_env::shuffle_xor(value, bits, Size);
  }
  static ROCM_ENV_DEVICE Votes ballot(int vote) {
    return meet_in_wave(), __ballot(vote) >> first_lane() & ~0ull >> (64 - Size);
  }
  template <class T>
  static ROCM_ENV_DEVICE unsigned match_any(T value) {
    return meet(), (rocm_env::match(value) & members()) >> first_lane() % 32;
  }
  template <class T>
  static ROCM_ENV_DEVICE unsigned match_all(T value, int& all_match) {
    all_match = match_any(value) == ballot(true);
    return all_match ? ~0u >> (32 - Size) : 0;
  }

  // Folds the values that the last lanes of the tile's first `count` warps hold. All of the tile calls it.
  template <class T, class Operation>
  static ROCM_ENV_DEVICE T across_warps(T value, unsigned count, Operation&& operation) {
    T* slots = warp_slots<T>() + rank_in_block() / Size * (Size / 32);
    if (rocm_env::laneid() == 31) slots[thread_rank() / 32] = value;
    sync();
    value = slots[0];
    for (unsigned warp = 1; warp < count; ++warp) value = operation(value, T(slots[warp]));
    sync();
    return value;
  }

 protected:
  ROCM_ENV_DEVICE tile(unsigned meta_rank, unsigned meta_size)
      : thread_group(Size <= __builtin_amdgcn_wavefrontsize() ? Kind::within_wave : Kind::wide_tile, Size, thread_rank()),
        meta_rank_(meta_rank), meta_size_(meta_size) {}

 private:
  static ROCM_ENV_DEVICE unsigned first_lane() { return __lane_id() & ~(Size - 1); }

  static ROCM_ENV_DEVICE void meet() {
    if constexpr (Size <= 32) rocm_env::meet(members());
  }

  static ROCM_ENV_DEVICE void meet_in_wave() {
    static_assert(Size <= 64, "only a tile within one warp can do this");
    if (Size > 32 && Size > __builtin_amdgcn_wavefrontsize()) __builtin_trap();
    meet();
  }

  // The hardware's barrier takes the whole block, so the waves count their arrivals, and wait for a full round.
  static ROCM_ENV_DEVICE void sync_waves() {
    unsigned* counter = arrivals() + 1024 / Size + rank_in_block() / Size;
    const unsigned waves = Size / __builtin_amdgcn_wavefrontsize();
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_wave_barrier();
    unsigned earlier = 0;
    if (__lane_id() == 0) earlier = __hip_atomic_fetch_add(counter, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    const unsigned round = unsigned(__builtin_amdgcn_readfirstlane(earlier)) / waves;
    while (__hip_atomic_load(counter, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) / waves == round)
      __builtin_amdgcn_s_sleep(1);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  }

  unsigned meta_rank_, meta_size_;
};

}  // namespace details

template <unsigned Size, class Parent = void>
class thread_block_tile : public details::tile<Size> {
 public:
  ROCM_ENV_DEVICE thread_block_tile(unsigned meta_rank, unsigned meta_size) : details::tile<Size>(meta_rank, meta_size) {}

  template <class Other, class Own = Parent, class = typename std::enable_if<std::is_void<Own>::value>::type>
  ROCM_ENV_DEVICE thread_block_tile(const thread_block_tile<Size, Other>& other) : details::tile<Size>(other) {}
};

template <unsigned Size, class Parent>
ROCM_ENV_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  constexpr bool is_block = std::is_same<Parent, thread_block>::value;
  if constexpr (!is_block) static_assert(Size <= Parent::size(), "a tile is made from a block, or from a larger tile");
  if constexpr (is_block && Size > 32) {
    __syncthreads();
    if (parent.thread_rank() < 32) details::arrivals()[parent.thread_rank()] = 0;
    __syncthreads();
  }
  return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}

ROCM_ENV_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }

}  // namespace cooperative_groups
