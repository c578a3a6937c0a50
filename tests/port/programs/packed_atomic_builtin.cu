// torch's headers keep this builtin's result in a vector of unsigned shorts.
#include <cstring>

typedef unsigned short __attribute__((ext_vector_type(2))) Pair;
constexpr unsigned short kOne = 0x3f80, kTwo = 0x4000, kThree = 0x4040;  // as bfloat16

__global__ void add(Pair* pairs, int* ran) {
  if (__builtin_amdgcn_is_invocable(__builtin_amdgcn_flat_atomic_fadd_v2bf16)) {
    pairs[1] = __builtin_amdgcn_flat_atomic_fadd_v2bf16(pairs, pairs[1]);
    *ran = 1;
  }
}

int main() {
  struct Memory { Pair pairs[2]; int ran; } memory = {{{kOne, kTwo}, {kTwo, kOne}}, 0}, *on_device;
  cudaMalloc(&on_device, sizeof memory);
  cudaMemcpy(on_device, &memory, sizeof memory, cudaMemcpyHostToDevice);
  add<<<1, 1>>>(on_device->pairs, &on_device->ran);
  cudaMemcpy(&memory, on_device, sizeof memory, cudaMemcpyDeviceToHost);
  const auto [sum, before] = memory.pairs;
  cudaDeviceProp gpu;
  cudaGetDeviceProperties(&gpu, 0);
  if (!memory.ran) return strncmp(gpu.gcnArchName, "gfx942", 6) == 0;  // which has the instruction
  return sum.x != kThree || sum.y != kThree || before.x != kOne || before.y != kTwo;
}
