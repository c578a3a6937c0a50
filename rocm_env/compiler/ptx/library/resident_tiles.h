// Matrices that stay in the matrix unit's layout from one instruction to the next. See compiler/ptx/tiles.
#pragma once

#include "matrix_hardware.h"

namespace ptx {

// Becomes whatever type of its size is wanted.
template <class From>
struct Recast {
  From value;

  template <class To>
    requires(sizeof(To) == sizeof(From))
  __attribute__((always_inline)) operator To() const {
    return __builtin_bit_cast(To, value);
  }
};
template <class From>
PTX_INLINE Recast<From> recast(From value) {
  return {value};
}

PTX_INLINE bool block_fills_its_waves() {
  return __builtin_expect(block_size<0>() * block_size<1>() * block_size<2>() % wave_size == 0, true);
}

enum class Role { a, b };
constexpr int warps_in_a_wave = wave_size / 32;

template <Mnemonic M, class A, class B, class C>
struct Resident;

template <Mnemonic M, class A, int OfA, class B, int Depth, class C, int Count>
struct Resident<M, Vector<A, OfA>, Vector<B, Depth>, Vector<C, Count>> {
  using TilesOfA = decltype(spread_a(Vector<A, OfA>()));
  using TilesOfB = decltype(spread_b(Vector<B, Depth>(), Vector<B, Depth>()));
  using Sums = Tiles<SumFor<C>>;
  using Both = Vector<Vector<C, Count>, 2>;  // of the two mma in PTX's layout, or else their tiles

  // The registers are those of one A, or of two B.
  template <Role R, bool InOrder>
  struct Factor {
    static constexpr int words = sizeof(TilesOfA) / 4;

    PTX_INLINE auto spread(Vector<Either<R == Role::a, A, B>, 2 * Depth> held) {
      static_assert(!InOrder);
      if constexpr (R == Role::a) return spread_a(held);
      else return spread_b(Vector<Vector<B, Depth>, 2>(recast(held))[0], Vector<Vector<B, Depth>, 2>(recast(held))[1]);
    }

    // Loads a tile straight from shared memory. `Matrices` says which matrix of its ldmatrix each register is.
    template <bool Transposed, u32... Matrices>
    struct Loader {
      static constexpr int pieces = Transposed ? 2 * words : words, run = words_side_by_side<Depth, InOrder>;

      struct Source {
        u32 held_in, row_lane, offset;
      };

      PTX_INLINE Source source(int piece) {
        const int word = Transposed ? piece / 2 : piece, warp = word / (words / warps_in_a_wave);
        const LineSource line = R == Role::a ? row_source() : column_source();
        const Share share = share_of<Depth, InOrder>(word % (words / warps_in_a_wave));
        const u32 half = line.half ^ warp, held_in = R == Role::a ? 2 * share.part + half : half * Depth + share.part;
        const u32 row = Transposed ? 2 * share.member + piece % 2 : line.group;
        return {held_in, 32 * warp + 8 * chosen(held_in, Matrices...) + row, Transposed ? 2 * line.group : 4 * share.member};
      }

      PTX_INLINE u32 row_lane(int piece) { return source(piece).row_lane; }

      // For each register, and each piece, the address that `row_lane` gives to that register's ldmatrix.
      template <class... Rows>
      PTX_INLINE Vector<u32, words> load(Rows... rows) {
        const auto at = [&](int piece) { return Address{chosen(source(piece).held_in, rows[piece]...) + source(piece).offset, 0}; };
        Vector<Block<4 * run>, words / run> runs;
        Vector<Native<u16, 2>, words> pairs;
        PTX_UNROLLED (int i = 0; i < words; ++i) {
          if constexpr (Transposed) pairs[i] = {*pointer<u16, shared>(at(2 * i)), *pointer<u16, shared>(at(2 * i + 1))};
          else if (i % run == 0) runs[i / run] = *pointer<Block<4 * run>, shared>(at(i));
        }
        if constexpr (Transposed) return recast(pairs);
        else return recast(runs);
      }
    };
  };

  PTX_INLINE Sums widen(Both sums) {
    if constexpr (is_packed<C>) return recast(__builtin_convertvector(__builtin_bit_cast(Native<_Float16, 8>, sums), Native<f32, 8>));
    else return recast(sums);
  }

  PTX_INLINE Both narrow(Sums sums) {
    if constexpr (is_packed<C>) return recast(__builtin_convertvector(__builtin_bit_cast(Native<f32, 8>, sums), Native<_Float16, 8>));
    else return recast(sums);
  }

  PTX_INLINE Both scatter(Both sums) { return narrow(scattered(Vector<Vector<SumFor<C>, 4>, 2>(recast(widen(sums))))); }
  PTX_INLINE Both gather(Both tiles) { return narrow(recast(gathered(widen(tiles)))); }

  PTX_INLINE Both multiply(TilesOfA a, TilesOfB b, Both sums) {
    if constexpr (M.has("satfinite")) {
      using All = Native<s32, 8>;
      return recast(__builtin_elementwise_add_sat(__builtin_bit_cast(All, sums), __builtin_bit_cast(All, multiplied(a, b, Sums{}))));
    } else {
      return narrow(multiplied(a, b, widen(sums)));
    }
  }

 private:
  template <class... Choices>
  PTX_INLINE u32 chosen(u32 index, Choices... choices) {
    u32 result = 0, place = 0;
    ((result = !place || index == place ? choices : result, ++place), ...);
    return result;
  }
};

}  // namespace ptx
