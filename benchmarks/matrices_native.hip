// The product of matrices.cu with the same tiles, written for MFMA and for gfx12's WMMA.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "matrices.cuh"

#ifdef __GFX9__
constexpr int LANES = 64;
#define MULTIPLY(x, y, sum) __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, sum, 0, 0, 0)
#else
constexpr int LANES = 32;
#define MULTIPLY(x, y, sum) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(x, y, sum)
#endif
constexpr int HELD = 256 / LANES, ACROSS = LANES / 16;
using Factor = _Float16 __attribute__((ext_vector_type(HELD)));
using Sums = float __attribute__((ext_vector_type(HELD)));

// Each wave has 64 x LANES of the result.
__global__ void __launch_bounds__(THREADS) gemm(const half* a, const half* b, float* c, int depth) {
#ifdef __HIP_DEVICE_COMPILE__
  __shared__ Stage stage;
  const int line = threadIdx.x % 16, share = threadIdx.x % LANES / 16 * HELD;
  const int row = threadIdx.x / 128 * 64, column = threadIdx.x % 128 / LANES * LANES;
  Sums sums[4][ACROSS] = {};
  for (int start = 0; start < depth; start += STEP) {
    stage.fill(a, b, start, depth);
#pragma unroll
    for (int k = 0; k < STEP; k += 16) {
#pragma unroll
      for (int i = 0; i < 4 * ACROSS; ++i) {
        const Factor x = *reinterpret_cast<const Factor*>(&stage.a[row + i / ACROSS * 16 + line][k + share]);
        const Factor y = *reinterpret_cast<const Factor*>(&stage.b[column + i % ACROSS * 16 + line][k + share]);
        sums[i / ACROSS][i % ACROSS] = MULTIPLY(x, y, sums[i / ACROSS][i % ACROSS]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4 * ACROSS * HELD; ++i) {
    const int tile = i / HELD;
    c[(row + tile / ACROSS * 16 + share + i % HELD) * SIZE + column + tile % ACROSS * 16 + line] = sums[tile / ACROSS][tile % ACROSS][i % HELD];
  }
#endif
}

int main() {
  return check([](const half* a, const half* b, float* c, int depth) { gemm<<<1, THREADS>>>(a, b, c, depth); });
}
