// Moves matrices between PTX's layout and MFMA's. Each warp of the wave gets a tile, and each tile spans the wave.
//
// A tile's 16 lines are two halves of eight: A's upper and lower rows, or the two B. The second warp's
// tile has its halves exchanged. So what a lane reads in one permute is always for another warp than what
// it reads in the next, and only one side of each permute has to choose.
#pragma once

namespace ptx {

template <class Sum>
using Tiles = Vector<Tile<Sum>, 2>;

PTX_INLINE LineSource row_source() { return {wave_lane() / 8 % 2, wave_lane() % 8}; }
// Line i of X ends up in register i % 4 of lanes 16 * (i / 4) and up. This order gives those to one member of each group.
PTX_INLINE LineSource column_source() { return {wave_lane() / 2 % 2, wave_lane() / 4 % 4 * 2 + wave_lane() % 2}; }

// `spread` gives a lane one member's words. In order, it gets neighbouring words instead.
template <int Depth, bool InOrder>
constexpr int words_side_by_side = InOrder ? Depth : 1;

template <int Depth, bool InOrder>
PTX_INLINE Share share_of(u32 word) {
  const u32 quarter = wave_lane() / 16, place = InOrder ? quarter * Depth + word : 4 * word + quarter;
  return {place / 4, place % 4};
}

template <class T, int Depth>
PTX_INLINE Vector<Vector<T, Depth>, 2> spread(Vector<T, Depth> first, Vector<T, Depth> second, LineSource line) {
  const u32 source = 32 * line.half + 4 * line.group + wave_lane() / 16;
  Vector<Vector<T, Depth>, 2> tiles;
  PTX_UNROLLED (int i = 0; i < Depth; ++i) {
    const T of_first = from_wave_lane(first[i], source), of_second = from_wave_lane(second[i], source ^ 32);
    tiles[0][i].bits = line.half ? of_second.bits : of_first.bits;
    tiles[1][i].bits = line.half ? of_first.bits : of_second.bits;
  }
  return tiles;
}

// For each of the two B, the four sums in PTX's order.
template <class Sum>
PTX_INLINE Vector<Vector<Sum, 4>, 2> gathered(Tiles<Sum> tiles) {
  Vector<Vector<Sum, 4>, 2> sums;
  PTX_UNROLLED (u32 i = 0; i < 8; ++i) {
    const u32 which_b = i / 4, half = i / 2 % 2, column = i % 2;
    const Sum offered = row_source().half == half ? tiles[0][column + 2 * which_b] : tiles[1][column + 2 * !which_b];
    sums[which_b][i % 4] = from_wave_lane(offered, group() + 8 * (half ^ wave_lane() / 32) + 16 * member());
  }
  return sums;
}

// The reverse of `gathered`.
template <class Sum>
PTX_INLINE Tiles<Sum> scattered(Vector<Vector<Sum, 4>, 2> sums) {
  Tiles<Sum> tiles;
  const LineSource row = row_source();
  const u32 source = 32 * row.half + 4 * row.group + wave_lane() / 16;
  PTX_UNROLLED (u32 i = 0; i < 4; ++i) {
    const u32 which_b = i / 2, column = i % 2;
    const Sum upper = from_wave_lane(sums[which_b][column], source), lower = from_wave_lane(sums[which_b][2 + column], source ^ 32);
    tiles[0][column + 2 * which_b] = row.half ? lower : upper;
    tiles[1][column + 2 * !which_b] = row.half ? upper : lower;
  }
  return tiles;
}

}  // namespace ptx
