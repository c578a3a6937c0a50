// Moves matrices between PTX's layout and WMMA's. The wave is one warp.
//
// A tile's 16 lines are two halves of eight: A's upper and lower rows, or the two B. PTX gives a lane both
// halves and one member's share of a line. WMMA gives it one half, and the shares of an even and an odd member.
#pragma once

namespace ptx {

template <class Sum>
using Tiles = Vector<Tile<Sum>, 1>;

PTX_INLINE LineSource row_source() { return {lane() / 8 % 2, lane() % 8}; }
// Line i of X ends up in one of eight registers, in the lower or the upper 16 lanes. This order gives columns 0 to 3 to the lower.
PTX_INLINE LineSource column_source() {
  const u32 line = lane() % 16;
  const u32 upper = matrix_unit == MatrixUnit::rdna3 ? line % 2 : line / 8, held_in = matrix_unit == MatrixUnit::rdna3 ? line / 2 : line % 8;
  return {held_in / 4, 4 * upper + held_in % 4};
}

// On gfx12 the upper 16 lanes hold the second half of the depth. On gfx11 every lane holds all of it.
constexpr int depth_halves_in_a_lane = matrix_unit == MatrixUnit::rdna3 ? 2 : 1;

// `spread` gives a lane on gfx12 two members' words of each register. In order, it gets neighbouring words instead.
template <int Depth, bool InOrder>
constexpr int words_side_by_side = depth_halves_in_a_lane == 2 ? 4 : InOrder ? 2 * Depth : 2;

template <int Depth, bool InOrder>
PTX_INLINE Share share_of(u32 word) {
  constexpr u32 run = words_side_by_side<Depth, InOrder>;
  const u32 place = depth_halves_in_a_lane == 2 ? word : (word / run * 2 + lane() / 16) * run + word % run;
  return {place / 4, place % 4};
}

template <class T, int Depth>
PTX_INLINE auto spread(Vector<T, Depth> first, Vector<T, Depth> second, LineSource line) {
  Vector<Vector<T, 2 * Depth * depth_halves_in_a_lane>, 1> tile;
  const bool odd = lane() % 2;
  PTX_UNROLLED (int i = 0; i < Depth * depth_halves_in_a_lane; ++i) {
    const u32 a = first[i / depth_halves_in_a_lane].bits, b = second[i / depth_halves_in_a_lane].bits;
    const u32 source = 4 * line.group + 2 * (depth_halves_in_a_lane == 2 ? i % 2 : lane() / 16) + line.half;
    const u32 one = from_lane(odd ? b : a, source), other = from_lane(odd ? a : b, source ^ 1);
    tile[0][2 * i].bits = line.half ? other : one;
    tile[0][2 * i + 1].bits = line.half ? one : other;
  }
  return tile;
}

// For each of the two B, the four sums in PTX's order.
template <class Sum>
PTX_INLINE Vector<Vector<Sum, 4>, 2> gathered(Tiles<Sum> tile) {
  Vector<Vector<Sum, 4>, 2> sums;
  const bool odd = lane() % 2, lower_rows = row_source().half;
  const u32 source = group() + 8 * odd + 16 * (member() / 2);
  PTX_UNROLLED (u32 i = 0; i < 4; ++i) {
    const u32 which_b = i / 2, column = i % 2;
    const Sum for_even = tile[0][4 * which_b + column], for_odd = tile[0][4 * which_b + 2 + column];
    const Sum one = from_lane(lower_rows ? for_odd : for_even, source), other = from_lane(lower_rows ? for_even : for_odd, source ^ 8);
    sums[which_b][column] = odd ? other : one;
    sums[which_b][2 + column] = odd ? one : other;
  }
  return sums;
}

// The reverse of `gathered`.
template <class Sum>
PTX_INLINE Tiles<Sum> scattered(Vector<Vector<Sum, 4>, 2> sums) {
  Tiles<Sum> tile;
  const bool odd = lane() % 2;
  const LineSource row = row_source();
  const u32 source = 4 * row.group + 2 * (lane() / 16) + row.half;
  PTX_UNROLLED (u32 i = 0; i < 4; ++i) {
    const u32 which_b = i / 2, column = i % 2;
    const Sum upper = sums[which_b][column], lower = sums[which_b][2 + column];
    const Sum one = from_lane(odd ? lower : upper, source), other = from_lane(odd ? upper : lower, source ^ 1);
    tile[0][4 * which_b + column] = row.half ? other : one;
    tile[0][4 * which_b + 2 + column] = row.half ? one : other;
  }
  return tile;
}

}  // namespace ptx
