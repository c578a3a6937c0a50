#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

#include <array>

#include "check.cuh"

typedef float2 Complex;

// HIP has functions of these signatures that mean something else.
__device__ Complex operator*(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
__device__ void operator*=(Complex& a, Complex b) { a = a * b; }
__device__ float atomicMax(float* address, float value);
__device__ float atomicMax(float* address, float value) {
  atomicMax(reinterpret_cast<int*>(address), __float_as_int(value));
  return 7;
}

__global__ void own_meanings(int* failed) {
  Complex z = {1, 2};
  z *= z;
  CHECK(z.x == -3 && z.y == 4);
  const float4 first{2.f}, zeros[2] = {0};
  const int3 named = {.x = 1, .y = 2};
  CHECK(first.x == 2 && first.w == 0 && zeros[1].y == 0 && named.y == 2 && named.z == 0);
  const float4 of_variable{z.y};
  CHECK(of_variable.x == 4 && of_variable.y == 0 && of_variable.w == 0);
  __shared__ float largest;
  largest = 0;
  CHECK(atomicMax(&largest, 2.f) == 7 && largest == 2);
}

__global__ void small_atomics(int* failed) {
  __shared__ __align__(4) __half halves[2];
  __shared__ nv_bfloat162 pair;
  if (threadIdx.x == 0) halves[0] = halves[1] = __float2half(0), pair = __float2bfloat162_rn(0);
  __syncthreads();
  atomicAdd(&halves[threadIdx.x % 2], __float2half(1 + threadIdx.x % 2));
  atomicAdd(&pair, __floats2bfloat162_rn(1, -2));
  __syncthreads();
  CHECK(__half2float(halves[0]) == 48 && __half2float(halves[1]) == 96);
  CHECK(__low2float(pair) == 96 && __high2float(pair) == -192);
}

__global__ void half_functions(int* failed, float one) {
  const half2 a = __floats2half2_rn(one, -2), b = __floats2half2_rn(-3, 4);
  CHECK(__low2float(__hmax2(a, b)) == 1 && __high2float(__hmax2(a, b)) == 4 && __high2float(__hmin2(a, b)) == -2);
  CHECK(__low2float(__hfma2_relu(a, a, b)) == 0 && __high2float(__hfma2_relu(a, a, b)) == 8);
  CHECK(__half2float(__double2half(one / 4.)) == .25f);
  const nv_bfloat16 brain = __float2bfloat16(one);
  CHECK(__bfloat162float(__hfma_relu(__ldg(&brain), brain, brain)) == 2);
}

__global__ void intrinsics(int* failed, int minus_one) {
  CHECK(32 - 2 * __popc(minus_one) == -32.f && 1 - __popcll(minus_one) < 0);
  CHECK(__ffs(minus_one + 1) - 1 < 0 && __ffsll(uint64_t(minus_one) << 40) == 41);
  CHECK(max(minus_one, 1u) == 0xffffffffu);
  CHECK(__dp4a(0x01ff0203, 0x0405fe07, 10) == 10 + 4 - 5 - 4 + 21);
  CHECK(__vsubss4(0x807f0510, 0x01ff0620) == 0x807ffff0 && __vcmpeq4(0x01020304, 0x01000300) == 0xff00ff00);
  CHECK(__vaddus2(0xfffe0001, 0x00050002) == 0xffff0003 && __vaddss2(0x7ffe8001, 0x0005fffb) == 0x7fff8000);
  CHECK(__vmaxs4(0x80017fff, 0x01ff0000) == 0x01017f00 && __vcmpgtu4(0x80017fff, 0x01ff7f00) == 0xff0000ff);
  CHECK(umin(minus_one, 2) == 2 && llmax(minus_one, -(1ll << 40)) == -1 && __tanhf(20.f) == 1);
  // A conversion to an unsigned type saturates, which code relies on to clip at zero.
  CHECK(unsigned(floorf(minus_one * 2.5f)) == 0 && int(minus_one * 1e20f) == INT_MIN);
  CHECK(isinf(CUDART_INF_F) && isnan(CUDART_NAN) && CUDART_PI_F == 3.14159274f);
  CHECK(__ldcg(failed) >= 0);
  const std::array<int, 2> both = {4, 5};
  CHECK(both.at(-minus_one) == 5);
}

__constant__ int fixed = 3;

// Addresses differ from GPU to GPU, so only their way there and back can be checked.
__global__ void address_spaces(int* failed) {
  __shared__ int shared[2];
  int local = 0;
  CHECK(__cvta_global_to_generic(__cvta_generic_to_global(failed)) == failed);
  CHECK(__cvta_constant_to_generic(__cvta_generic_to_constant(&fixed)) == &fixed);
  CHECK(__cvta_local_to_generic(__cvta_generic_to_local(&local)) == &local);
  CHECK(__cvta_shared_to_generic(__nvvm_get_smem_pointer(shared) + 4) == shared + 1);
}

int main(int count, char**) {
  if (min(count + .5f, 2.5f) != 1.5f || max(size_t(count) << 40, size_t(2)) != 1ull << 40) return puts("min, max");
  return run(own_meanings, 1) | run(small_atomics, 96) | run(half_functions, 1, 1.f) | run(intrinsics, 1, -count) |
         run(address_spaces, 1);
}
