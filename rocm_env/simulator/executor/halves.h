// The 16-bit number formats, as bits in a 32-bit lane.
#pragma once

#include "executor/wave.h"

namespace sim {

inline float from_half(u32 bits) { return std::bit_cast<_Float16>(u16(bits)); }
inline u32 to_half(float value) { return std::bit_cast<u16>(_Float16(value)); }
inline float from_bfloat(u32 bits) { return std::bit_cast<float>(bits << 16); }
inline u32 to_bfloat(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace sim
