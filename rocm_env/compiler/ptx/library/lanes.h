// A thread's place, and the exchange of values within its warp. A 64-lane wave holds two warps.
#pragma once

#include "values.h"

namespace ptx {

constexpr u32 wave_size = PTX_WAVE_SIZE;

PTX_INLINE u32 wave_lane() {
  const u32 low = __builtin_amdgcn_mbcnt_lo(~0u, 0), index = wave_size == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0u, low);
  __builtin_assume(index < wave_size);
  return index;
}
PTX_INLINE u32 lane() { return wave_lane() & 31; }
PTX_INLINE u32 lanemask_eq() { return 1u << lane(); }
PTX_INLINE u32 lanemask_lt() { return lanemask_eq() - 1; }
PTX_INLINE u32 lanemask_le() { return lanemask_eq() | lanemask_lt(); }
PTX_INLINE u32 lanemask_gt() { return ~lanemask_le(); }
PTX_INLINE u32 lanemask_ge() { return ~lanemask_lt(); }

#define PTX_BY_AXIS(name, builtin)                                                                               \
  template <int Axis>                                                                                            \
  PTX_INLINE u32 name() {                                                                                        \
    if constexpr (Axis == 0) return __builtin_amdgcn_##builtin##_x();                                            \
    else if constexpr (Axis == 1) return __builtin_amdgcn_##builtin##_y();                                       \
    else return __builtin_amdgcn_##builtin##_z();                                                                \
  }
PTX_BY_AXIS(thread_index, workitem_id)
PTX_BY_AXIS(block_index, workgroup_id)
PTX_BY_AXIS(block_size, workgroup_size)
PTX_BY_AXIS(grid_threads, grid_size)
#undef PTX_BY_AXIS

template <int Axis>
PTX_INLINE u32 grid_size() {
  return grid_threads<Axis>() / block_size<Axis>();
}
PTX_INLINE u32 thread() {
  return thread_index<0>() + block_size<0>() * (thread_index<1>() + block_size<1>() * thread_index<2>());
}
PTX_INLINE u32 warp() { return thread() / 32; }

PTX_INLINE u64 wave_ballot(bool vote) {
#if PTX_WAVE_SIZE == 64
  return __builtin_amdgcn_ballot_w64(vote);
#else
  return __builtin_amdgcn_ballot_w32(vote);
#endif
}
PTX_INLINE u32 ballot(bool vote) { return wave_ballot(vote) >> (wave_lane() & 32); }

template <class T>
PTX_INLINE T from_wave_lane(T value, u32 source) {
  if constexpr (sizeof(T) == 8) {
    return read<T>(from_wave_lane(u32(bits_of(value)), source) | u64(from_wave_lane(u32(bits_of(value) >> 32), source)) << 32);
  } else {
    return read<T>(__builtin_amdgcn_ds_bpermute(source << 2, bits_of(value)));
  }
}

template <class T>
PTX_INLINE T from_lane(T value, u32 source) {
  return from_wave_lane(value, (wave_lane() & 32) + source);
}

// The lanes of a wave run in step, so this only keeps the compiler from moving accesses across it.
PTX_INLINE void order_warp_accesses() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace ptx
