// Loops of ldmatrix and mma that all warps run alike, in which matrices stay in the matrix unit's layout.
// Every sum is exact. Each check runs on four warps, and on five.
#include "report.cuh"

#define INLINE __device__ __forceinline__
#define MMA(name, Sum, letter, shape)                                                                        \
  struct name {                                                                                              \
    using Type = Sum;                                                                                        \
    static constexpr int sums = 4;                                                                           \
    INLINE static void run(Sum* d, const unsigned* a, const unsigned* b) {                                   \
      asm("mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                 \
          : "+" letter(d[0]), "+" letter(d[1]), "+" letter(d[2]), "+" letter(d[3])                           \
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));                               \
    }                                                                                                        \
  }
MMA(Halves, float, "f", "m16n8k16.row.col.f32.f16.f16.f32");
MMA(Bfloats, float, "f", "m16n8k16.row.col.f32.bf16.bf16.f32");
MMA(Tf32, float, "f", "m16n8k8.row.col.f32.tf32.tf32.f32");
MMA(Fp8, float, "f", "m16n8k32.row.col.f32.e4m3.e5m2.f32");
MMA(Bytes, int, "r", "m16n8k32.row.col.s32.s8.s8.s32");
MMA(MixedBytes, int, "r", "m16n8k32.row.col.satfinite.s32.u8.s8.s32");

struct HalfSums {
  using Type = unsigned;
  static constexpr int sums = 2;
  INLINE static void run(unsigned* d, const unsigned* a, const unsigned* b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
        : "+r"(d[0]), "+r"(d[1])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
};

struct Shallow {
  using Type = float;
  static constexpr int sums = 4;
  INLINE static void run(float* d, const unsigned* a, const unsigned* b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[3]), "r"(a[0]), "r"(b[1]));
  }
};

constexpr unsigned ROWS = 512;
__shared__ uint4 rows[ROWS];

// `one` is the bits of 1 in each element, and `signs` their sign bits. A `one` of 0 gives any bits.
INLINE void fill(unsigned t, const unsigned* in, unsigned one, unsigned signs) {
  __syncthreads();
  for (unsigned i = t; i < 4 * ROWS; i += 4 * blockDim.x) {
    reinterpret_cast<unsigned*>(rows)[i] = one ? (in[i] % 5 ? one : 0) | (in[i] * 40503 & signs) : in[i];
  }
  __syncthreads();
}
INLINE void fill_halves(unsigned t, const unsigned* in) { fill(t, in, 0x3c003c00, 0x80008000); }

template <bool Transposed = false>
INLINE void load4(unsigned* to, unsigned row) {
  const unsigned address = __cvta_generic_to_shared(rows + row % ROWS);
  if (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address) : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address) : "memory");
  }
}
INLINE void load2(unsigned* to, const uint4* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0,%1}, [%2+32];" : "=r"(to[0]), "=r"(to[1]) : "l"(row) : "memory");
}

INLINE unsigned as_word(float value) { return int(value); }
INLINE unsigned as_word(int value) { return value; }
INLINE unsigned as_word(unsigned halves) { return (halves & 0x7fff ? halves & 0xffff : 0) | (halves & 0x7fff0000 ? halves & 0xffff0000 : 0); }

template <class T, int Rows, int Count>
INLINE unsigned mixed(const T (&sums)[Rows][Count]) {
  unsigned digest = 0;
#pragma unroll
  for (int i = 0; i < Rows * Count; ++i) digest = digest * 31 + as_word(sums[i / Count][i % Count]);
  return digest;
}

// Two A by three B, so one B has no partner. The operands of a round are loaded in the round before.
template <class Mma, bool TurnsA = false, bool TurnsB = false>
INLINE unsigned product(unsigned t, const unsigned* in, typename Mma::Type start = 0) {
  typename Mma::Type sums[6][Mma::sums];
#pragma unroll
  for (int i = 0; i < 6 * Mma::sums; ++i) sums[i / Mma::sums][i % Mma::sums] = start * (i % 3 + t % 2);
  unsigned a[2][4], b[6];
  const auto load = [&](unsigned row) {
    load4<TurnsA>(a[0], row), load4<TurnsA>(a[1], row ^ 77), load4<TurnsB>(b, row * 3), load2(b + 4, rows + row % 300);
  };
  load(t);
#pragma unroll 1
  for (unsigned round = 0, row = t; round < in[0] % 2 + 3; ++round) {
#pragma unroll
    for (int i = 0; i < 6; ++i) Mma::run(sums[i], a[i / 3], b + 2 * (i < 3 ? i : 5 - i));
    load(row = row * 5 + round);
  }
  return mixed(sums);
}

CHECK(halves) { return fill_halves(t, in), product<Halves>(t, in); }
CHECK(halves_turned) { return fill_halves(t, in), product<Halves, true, true>(t, in, 2); }
CHECK(half_sums) { return fill_halves(t, in), product<HalfSums, false, true>(t, in, 0x40004000); }
CHECK(shallow) { return fill_halves(t, in), product<Shallow, true, false>(t, in, 1); }
CHECK(bfloats) { return fill(t, in, 0x3f803f80, 0x80008000), product<Bfloats>(t, in); }
CHECK(tf32) { return fill(t, in, 0x3f800000, 0x80000000), product<Tf32>(t, in); }
CHECK(fp8) { return fill(t, in, 0x40404040, 0x80808080), product<Fp8>(t, in); }
CHECK(bytes) { return fill(t, in, 0, 0), product<Bytes>(t, in, 7); }
CHECK(saturating_bytes) { return fill(t, in, 0, 0), product<MixedBytes>(t, in, 715827000); }

// As in quantised kernels: B is decoded in registers, and finished sums are taken out within the loop.
CHECK(decoded_weights) {
  fill_halves(t, in);
  float sums[2][4] = {};
  unsigned digest = 0;
#pragma unroll 1
  for (unsigned round = 0; round < in[0] % 2 + 6; ++round) {
    unsigned a[4], b[4];
    load4(a, in[t + round]);
#pragma unroll
    for (int i = 0; i < 4; ++i) b[i] = (in[t + 9 * round] << i & 0x80008000) | 0x3c003c00;
    Halves::run(sums[0], a, b), Halves::run(sums[1], a, b + 2);
    if (round % 3 == 2) {
      if (t % 32 < 20) digest = digest * 7 + mixed(sums);
      for (auto& four : sums) four[0] = four[1] = four[2] = four[3] = 0;
    }
  }
  return digest + mixed(sums);
}

// As in attention: one product is the A of the next, whose sums are scaled in each round.
CHECK(chained) {
  fill_halves(t, in);
  unsigned q[4];
  float sums[2][4] = {};
  load4(q, t);
#pragma unroll 1
  for (unsigned round = 0; round < in[0] % 2 + 2; ++round) {
    unsigned k[4], v[4], scores[4] = {};
    load4(k, t + 32 * round + 100), load4<true>(v, 2 * t + round);
    HalfSums::run(scores, q, k), HalfSums::run(scores + 2, q, k + 2);
    for (auto& four : sums) four[0] *= t % 3, four[3] *= 2;
    Halves::run(sums[0], scores, v), Halves::run(sums[1], scores, v + 2);
  }
  return mixed(sums);
}

CHECK(sums_changed_by_some_lanes) {
  fill_halves(t, in);
  float sums[2][4] = {};
#pragma unroll 1
  for (unsigned round = 0; round < in[0] % 2 + 3; ++round) {
    unsigned a[4], b[4];
    load4(a, t + round), load4(b, 3 * t + round);
    Halves::run(sums[0], a, b), Halves::run(sums[1], a, b + 2);
    if (in[t + round] % 3 == 0) {
      out[THREADS + t] = mixed(sums);
      for (auto& four : sums) four[0] = four[1] = four[2] = four[3] = 1;
    }
  }
  return mixed(sums);
}

CHECK(memory_changed_between_loads) {
  float sums[2][4] = {};
  unsigned a[4], b[4];
  fill_halves(t, in);
  load4(a, t), load2(b, rows + t);
  fill_halves(t, in + 99);
  load2(b + 2, rows + t);
  Halves::run(sums[0], a, b);
  const unsigned early = __shfl_xor_sync(~0u, int(sums[0][1]), 1);
  Halves::run(sums[1], a, b + 2), Halves::run(sums[1], a, b);
  return mixed(sums) + early + a[2];
}

CHECK(warps_with_their_own_rounds) {
  fill_halves(t, in);
  float sums[2][4] = {};
  unsigned a[4], b[4];
  load4(a, t), load4(b, 3 * t);
  Halves::run(sums[0], a, b), Halves::run(sums[1], a, b + 2);
#pragma unroll 1
  for (unsigned round = 0; round < t / 32 % 3; ++round) {
    load4(b, 7 * t + round);
    Halves::run(sums[0], a, b), Halves::run(sums[1], a, b + 2);
  }
  Halves::run(sums[0], a, b), Halves::run(sums[1], a, b + 2);
  return mixed(sums);
}

int main() { return report(128) + report(); }
