// Philox 4x32 with ten rounds (Salmon and others, 2011), counted as cuRAND counts and with its members.
#pragma once

#include <hip/hip_vector_types.h>

#include "../supply.h"

struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;  // how much of `output` is used up
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;

ROCM_ENV_ADDED_ANYWHERE uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; ++round, key.x += 0x9e3779b9, key.y += 0xbb67ae85) {
    const unsigned long long first = 0xd2511f53ull * counter.x, second = 0xcd9e8d57ull * counter.z;
    counter = {unsigned(second >> 32) ^ counter.y ^ key.x, unsigned(second), unsigned(first >> 32) ^ counter.w ^ key.y, unsigned(first)};
  }
  return counter;
}

namespace rocm_env::philox {

ROCM_ENV_ANYWHERE void advance(curandStatePhilox4_32_10* state, unsigned long long low, unsigned long long high = 0) {
  const uint4 old = state->ctr;
  const unsigned long long sum = low + (static_cast<unsigned long long>(old.y) << 32 | old.x);
  high += (sum < low) + (static_cast<unsigned long long>(old.w) << 32 | old.z);
  state->ctr = {unsigned(sum), unsigned(sum >> 32), unsigned(high), unsigned(high >> 32)};
  state->output = curand_Philox4x32_10(state->ctr, state->key);
}

}  // namespace rocm_env::philox

ROCM_ENV_ADDED_ANYWHERE unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 output = state->output;
  const unsigned used = state->STATE;
  state->STATE = (used + 1) % 4;
  if (used == 3) rocm_env::philox::advance(state, 1);
  return used == 0 ? output.x : used == 1 ? output.y : used == 2 ? output.z : output.w;
}

ROCM_ENV_ADDED_ANYWHERE uint4 curand4(curandStatePhilox4_32_10* state) {
  const uint4 old = state->output;
  rocm_env::philox::advance(state, 1);
  const uint4 next = state->output;
  switch (state->STATE) {
    case 1: return {old.y, old.z, old.w, next.x};
    case 2: return {old.z, old.w, next.x, next.y};
    case 3: return {old.w, next.x, next.y, next.z};
    default: return old;
  }
}

ROCM_ENV_ADDED_ANYWHERE void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned used = state->STATE + count % 4;
  state->STATE = used % 4;
  rocm_env::philox::advance(state, count / 4 + used / 4);
}

ROCM_ENV_ADDED_ANYWHERE void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
  rocm_env::philox::advance(state, 0, count);
}

ROCM_ENV_ADDED_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                         curandStatePhilox4_32_10* state) {
  *state = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}, unsigned(offset % 4)};
  rocm_env::philox::advance(state, offset / 4, subsequence);
}
