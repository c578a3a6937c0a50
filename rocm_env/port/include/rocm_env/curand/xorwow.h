// cuRAND's default generator, Marsaglia's XORWOW, seeded as cuRAND seeds it and with its size.
#pragma once

#include "../supply.h"

struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateXORWOW_t = curandStateXORWOW;
using curandState = curandStateXORWOW;
using curandState_t = curandStateXORWOW;

namespace rocm_env::xorwow {

constexpr unsigned kWeylStep = 362437, kBits = 160, kSubsequenceLog = 67;

ROCM_ENV_ANYWHERE void shift(unsigned (&v)[5]) {
  const unsigned t = v[0] ^ v[0] >> 2;
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
  v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

// The shift is linear over GF(2), so n of them are x^n modulo its characteristic polynomial.
struct Polynomial {
  unsigned long long low, middle, high;
  constexpr bool has(unsigned power) const { return (power < 64 ? low : power < 128 ? middle : high) >> power % 64 & 1; }
  constexpr Polynomial operator+(const Polynomial& other) const { return {low ^ other.low, middle ^ other.middle, high ^ other.high}; }
};

constexpr Polynomial squared(const Polynomial& factor) {
  constexpr Polynomial characteristic{0x861003000060001, 0xf3c003500062121, 0x100000f0e};
  Polynomial product{};
  for (unsigned power = kBits; power--;) {
    product = {product.low << 1, product.middle << 1 | product.low >> 63, product.high << 1 | product.middle >> 63};
    if (product.has(kBits)) product = product + characteristic;
    if (factor.has(power)) product = product + factor;
  }
  return product;
}

// Entry k stands for 2^k shifts.
template <unsigned count>
struct Jumps {
  Polynomial by_log[count] = {{2}};
  constexpr Jumps() {
    for (unsigned log = 1; log < count; ++log) by_log[log] = squared(by_log[log - 1]);
  }
};

// Makes `count` times 2^`log` shifts. As a template, it costs a file that does not seed this generator nothing.
template <unsigned logs = kSubsequenceLog + 64>
ROCM_ENV_BOTH_SIDES void jump(unsigned (&v)[5], unsigned long long count, unsigned log) {
  static constexpr Jumps<logs> jumps{};
  for (; count; count >>= 1, ++log) {
    if (!(count & 1)) continue;
    const Polynomial polynomial = jumps.by_log[log];
    unsigned sum[5] = {};
    for (unsigned power = 0; power < kBits; ++power, shift(v)) {
      for (int word = 0; word < 5; ++word) sum[word] ^= polynomial.has(power) ? v[word] : 0;
    }
    for (int word = 0; word < 5; ++word) v[word] = sum[word];
  }
}

}  // namespace rocm_env::xorwow

ROCM_ENV_ADDED_ANYWHERE unsigned curand(curandState* state) {
  rocm_env::xorwow::shift(state->v);
  return state->v[4] + (state->d += rocm_env::xorwow::kWeylStep);
}

template <unsigned log = 0>
ROCM_ENV_ANYWHERE void skipahead(unsigned long long count, curandState* state) {
  rocm_env::xorwow::jump<log + rocm_env::xorwow::kSubsequenceLog + 64>(state->v, count, 0);
  state->d += rocm_env::xorwow::kWeylStep * unsigned(count);
}

template <unsigned log = rocm_env::xorwow::kSubsequenceLog>
ROCM_ENV_ANYWHERE void skipahead_sequence(unsigned long long count, curandState* state) {
  rocm_env::xorwow::jump<log + 64>(state->v, count, log);
}

template <class State, rocm_env::only_if<std::is_same<State, curandState>::value> = 0>
ROCM_ENV_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset, State* state) {
  const unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49u), high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefddu);
  *state = {6615241 + high + low, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence(subsequence, state);
  skipahead(offset, state);
}
