// Stands in for CUDA's cooperative groups headers: HIP's own, and the algorithms that those lack.
#pragma once

#ifdef __HIPCC__

#include <hip/hip_runtime.h>

#include "warp.h"

// HIP's groups trap if they vote while a member is missing: one that has exited, or lies past the end of a
// small block. Under CUDA such a member just has no vote.
namespace rocm_env::group_votes {

ROCM_ENV_DEVICE unsigned long long voters(unsigned long long mask) { return mask & __ballot(1); }

template <class Mask>
ROCM_ENV_DEVICE unsigned long long ballot(Mask mask, int vote) {
  return mask & __ballot(vote);
}

}  // namespace rocm_env::group_votes

#pragma push_macro("__ballot_sync")
#undef __ballot_sync
#define __ballot_sync ::rocm_env::group_votes::ballot
#pragma push_macro("__any_sync")
#undef __any_sync
#define __any_sync(mask, vote) (::rocm_env::group_votes::ballot(mask, vote) != 0)
#pragma push_macro("__all_sync")
#undef __all_sync
#define __all_sync(mask, vote) (::rocm_env::group_votes::ballot(mask, !(vote)) == 0)
#pragma push_macro("__match_any_sync")
#undef __match_any_sync
#define __match_any_sync(mask, value) __match_any_sync(::rocm_env::group_votes::voters(mask), value)
#pragma push_macro("__match_all_sync")
#undef __match_all_sync
#define __match_all_sync(mask, value, all) __match_all_sync(::rocm_env::group_votes::voters(mask), value, all)
// CUDA's groups shuffle any plain type.
#pragma push_macro("__shfl")
#undef __shfl
#define __shfl rocm_env_shfl
#pragma push_macro("__shfl_up")
#undef __shfl_up
#define __shfl_up rocm_env_shfl_up
#pragma push_macro("__shfl_down")
#undef __shfl_down
#define __shfl_down rocm_env_shfl_down
#pragma push_macro("__shfl_xor")
#undef __shfl_xor
#define __shfl_xor rocm_env_shfl_xor

#include <hip/hip_cooperative_groups.h>

#pragma pop_macro("__shfl")
#pragma pop_macro("__shfl_up")
#pragma pop_macro("__shfl_down")
#pragma pop_macro("__shfl_xor")
#pragma pop_macro("__ballot_sync")
#pragma pop_macro("__any_sync")
#pragma pop_macro("__all_sync")
#pragma pop_macro("__match_any_sync")
#pragma pop_macro("__match_all_sync")

#if __has_include(<hip/cooperative_groups/hip_reduce.h>)
#include <hip/cooperative_groups/hip_reduce.h>
#endif
#if __has_include(<hip/cooperative_groups/hip_scan.h>)
#include <hip/cooperative_groups/hip_scan.h>
#endif

namespace rocm_env::groups {

template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };

namespace group_lanes {

// Reaches the constructor and the mask that coalesced_group keeps for its friends.
struct lanes : cooperative_groups::coalesced_group {
  __device__ explicit lanes(unsigned long long mask) : coalesced_group(mask) {}
  __device__ explicit lanes(const cooperative_groups::coalesced_group& group) : coalesced_group(group) {}
  __device__ unsigned long long mask() const { return coalesced_info.member_mask; }
};

// The running lanes of the wave that belong to the group.
ROCM_ENV_DEVICE unsigned long long members(const cooperative_groups::coalesced_group& group) { return lanes(group).mask() & __ballot(1); }

template <unsigned size, class Parent>
ROCM_ENV_DEVICE unsigned long long members(const cooperative_groups::thread_block_tile<size, Parent>&) {
  return (~0ull >> (64 - size) << (__lane_id() & ~(size - 1))) & __ballot(1);
}

// Folds in the order of rank, over those members that are also in `counted`. All members take each
// step together, because a lane can be read only while it runs.
template <class T, class Operation>
ROCM_ENV_DEVICE T fold(unsigned long long members, unsigned long long counted, T value, Operation& operation) {
  T total{};
  for (unsigned long long left = members; left; left &= left - 1) {
    const unsigned lane = __builtin_ctzll(left);
    const T other = read_lane(value, lane);
    if (counted >> lane & 1) total = left == members ? other : T(operation(total, other));
  }
  return total;
}

// Reduces over blocks of 2, 4, ... `span` lanes. All members within a block hold its total, so any one of
// them can be asked for it, wherever the group has gaps.
template <unsigned span, class T, class Operation>
ROCM_ENV_DEVICE T reduce_blocks(unsigned long long members, T value, Operation& operation) {
#pragma unroll
  for (unsigned size = 1; size < span; size *= 2) {
    const unsigned first = (__lane_id() ^ size) & ~(size - 1);
    const unsigned there = (members >> first) & ((1ull << size) - 1);
    const T other = read_lane(value, first + __builtin_ctz(there | 1u << (size - 1)));
    const T total = operation(value, other);
    value = there ? total : value;
  }
  return value;
}

}  // namespace group_lanes

template <class T, class Operation>
ROCM_ENV_DEVICE T reduce(const cooperative_groups::coalesced_group& group, T value, Operation operation) {
  const unsigned long long members = group_lanes::members(group);
  return __builtin_amdgcn_wavefrontsize() == 32 ? group_lanes::reduce_blocks<32>(members, value, operation)
                                                : group_lanes::reduce_blocks<64>(members, value, operation);
}

template <unsigned size, class Parent, class T, class Operation>
ROCM_ENV_DEVICE T reduce(const cooperative_groups::thread_block_tile<size, Parent>& tile, T value, Operation operation) {
  return group_lanes::reduce_blocks<size>(group_lanes::members(tile), value, operation);
}

template <class Group, class T, class Operation = plus<T>>
ROCM_ENV_DEVICE T inclusive_scan(const Group& group, T value, Operation operation = {}) {
  return group_lanes::fold(group_lanes::members(group), ~0ull >> (63 - __lane_id()), value, operation);
}

template <class Group, class T, class Operation = plus<T>>
ROCM_ENV_DEVICE T exclusive_scan(const Group& group, T value, Operation operation = {}) {
  return group_lanes::fold(group_lanes::members(group), (1ull << __lane_id()) - 1, value, operation);
}

template <class Group, class Label>
ROCM_ENV_DEVICE cooperative_groups::coalesced_group labeled_partition(const Group& group, Label label) {
  unsigned long long peers = 0;
  for (unsigned long long left = group_lanes::members(group); left; left &= left - 1) {
    const unsigned lane = __builtin_ctzll(left);
    if (read_lane(label, lane) == label) peers |= 1ull << lane;
  }
  return group_lanes::lanes(peers);
}

// The running lanes of the caller's 32-lane warp. The porter puts it in place of coalesced_threads.
ROCM_ENV_DEVICE cooperative_groups::coalesced_group rocm_env_coalesced_threads() {
  return group_lanes::lanes(__ballot(1) & 0xffffffffull << (__lane_id() & 32));
}

template <class Group, class Function, class... Arguments>
ROCM_ENV_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

// The copy is done at once, so all that is left to wait for is the rest of the group.
template <class Group>
ROCM_ENV_DEVICE void memcpy_async(const Group& group, void* to, const void* from, size_t bytes) {
  for (size_t i = group.thread_rank(); i < bytes; i += group.size())
    static_cast<char*>(to)[i] = static_cast<const char*>(from)[i];
}

template <class Group>
ROCM_ENV_DEVICE void wait(const Group& group) {
  group.sync();
}

}  // namespace rocm_env::groups

// Lookup follows this only for a name that the SDK does not declare itself.
namespace cooperative_groups {
using namespace ::rocm_env::groups;
}

#endif
