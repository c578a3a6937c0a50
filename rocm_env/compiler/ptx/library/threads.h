// What the lanes of a warp do together: votes and shuffles. Also the clocks.
#pragma once

#include "bits.h"
#include "lanes.h"

namespace ptx {

PTX_INLINE u64 cycles() { return __builtin_readcyclecounter(); }
PTX_INLINE u64 nanoseconds() { return __builtin_readsteadycounter() * 10; }  // it counts at 100 MHz

PTX_INLINE u32 dynamic_shared_bytes() {
  constexpr int group_segment_size = 7;  // in words, within HSA's dispatch packet
  return ((__attribute__((address_space(4))) u32*)__builtin_amdgcn_dispatch_ptr())[group_segment_size] -
         __builtin_amdgcn_groupstaticsize();
}

template <Mnemonic M>
PTX_INLINE void trap() {
  __builtin_trap();
}

// PTX allows any pause from none to twice the time that was asked for.
template <Mnemonic M>
PTX_INLINE void nanosleep(u32) {
  __builtin_amdgcn_s_sleep(1);
}

template <Mnemonic M>
PTX_INLINE void activemask(u32& d) {
  d = ballot(true);
}

template <Mnemonic M>
PTX_INLINE void warp_barrier(u32) {
  order_warp_accesses();
}

template <Mnemonic M, class T>
PTX_INLINE void vote(T& d, pred a, u32 members = ~0u) {
  const u32 ayes = ballot(a) & members, noes = ballot(!a) & members;
  d = M.has("all") ? !noes : M.has("uni") ? !ayes || !noes : ayes;
}

template <Mnemonic M>
PTX_INLINE void shfl(u32& d, pred& in_range, u32 a, u32 b, u32 c, u32 = 0) {
  const s32 self = lane(), step = b & 31, segment = c >> 8 & 31;
  const s32 first = self & segment, limit = first | (c & 31 & ~segment);
  const s32 source = M.has("up") ? self - step : M.has("down") ? self + step : M.has("bfly") ? self ^ step : first | (step & ~segment);
  in_range = M.has("up") ? source >= limit : source <= limit;
  d = from_lane(a, in_range ? source : self);
}

template <Mnemonic M, class T>
PTX_INLINE void match(u32& d, pred& all, T a, u32 members) {
  members &= ballot(true);
  u32 peers = 0;
  for (u32 source = 0; source < 32; ++source) peers |= u32(from_lane(a, source) == a) << source;
  all = (peers & members) == members;
  d = M.has("any") || all ? peers & members : 0;
}

template <Mnemonic M, class T>
PTX_INLINE void redux(T& d, T a, u32 members) {
  const auto folded = [](T x, T y) {
    return M.has("add") ? T(u32(x) + u32(y)) : M.has("min") ? lesser(x, y) : M.has("max") ? greater(x, y) : combined<M>(x, y);
  };
  members &= ballot(true);
  d = a;
  if (!wave_ballot(members != ~0u)) {
    PTX_UNROLLED (u32 step = 1; step < 32; step *= 2) d = folded(d, from_lane(d, lane() ^ step));
    return;
  }
  for (u32 source = 0; source < 32; ++source) {
    const T other = from_lane(a, source);
    if (members >> source & 1 && source != lane()) d = folded(d, other);
  }
}

}  // namespace ptx
