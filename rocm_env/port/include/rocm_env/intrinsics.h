// Device functions that CUDA has and HIP lacks.
#pragma once

#include <hip/hip_runtime.h>

#include <type_traits>

template <int = 0>
[[noreturn]] __device__ inline void __trap() {
  __builtin_trap();
}

// The porter renames calls to these. HIP's __popc is unsigned, so that `bits - 2 * __popc(x)` is never
// negative, and its __ffs and __ffsll are ambiguous for uint64_t.
template <int = 0> __device__ inline int rocm_env_popc(unsigned bits) { return __builtin_popcount(bits); }
template <int = 0> __device__ inline int rocm_env_popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
template <int = 0> __device__ inline int rocm_env_ffs(int bits) { return __builtin_ffs(bits); }
template <int = 0> __device__ inline int rocm_env_ffsll(long long bits) { return __builtin_ffsll(bits); }

// CUDA promises a pause of between nothing and twice the time asked for.
template <int = 0>
__device__ inline void __nanosleep(unsigned) {
  __builtin_amdgcn_s_sleep(1);
}

// Cache hints change no result, except that .cg and .cv loads and .cg and .wt stores pass by the cache
// of the compute unit, so that code can talk to other blocks through them.
namespace rocm_env {

template <class T>
using word_of = typename std::conditional<
    alignof(T) % 8 == 0, unsigned long long,
    typename std::conditional<alignof(T) % 4 == 0, unsigned,
                              typename std::conditional<alignof(T) == 2, unsigned short, unsigned char>::type>::type>::type;

template <class T>
__device__ inline T load_coherent(const T* address) {
  word_of<T> words[sizeof(T) / sizeof(word_of<T>)];
  auto* from = reinterpret_cast<const word_of<T>*>(address);
  for (auto& word : words) word = __hip_atomic_load(from++, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  T value;
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T>
__device__ inline void store_coherent(T* address, T value) {
  word_of<T> words[sizeof(T) / sizeof(word_of<T>)];
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
  auto* to = reinterpret_cast<word_of<T>*>(address);
  for (auto word : words) __hip_atomic_store(to++, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T>
using same = typename std::enable_if<true, T>::type;

}  // namespace rocm_env

template <class T, int = 0> __device__ inline T __ldca(const T* address) { return *address; }
template <class T, int = 0> __device__ inline T __ldcs(const T* address) { return *address; }
template <class T, int = 0> __device__ inline T __ldlu(const T* address) { return *address; }
template <class T, int = 0> __device__ inline T __ldcg(const T* address) { return rocm_env::load_coherent(address); }
template <class T, int = 0> __device__ inline T __ldcv(const T* address) { return rocm_env::load_coherent(address); }
template <class T> __device__ inline void __stwb(T* address, rocm_env::same<T> value) { *address = value; }
template <class T> __device__ inline void __stcs(T* address, rocm_env::same<T> value) { *address = value; }
template <class T> __device__ inline void __stcg(T* address, rocm_env::same<T> value) { rocm_env::store_coherent(address, value); }
template <class T> __device__ inline void __stwt(T* address, rocm_env::same<T> value) { rocm_env::store_coherent(address, value); }

template <int = 0>
__device__ inline int __dp4a(int a, int b, int total) {
  for (int shift = 0; shift < 32; shift += 8)
    total = unsigned(total) + static_cast<signed char>(a >> shift) * static_cast<signed char>(b >> shift);
  return total;
}

template <int = 0>
__device__ inline unsigned __dp4a(unsigned a, unsigned b, unsigned total) {
  for (int shift = 0; shift < 32; shift += 8) total += (a >> shift & 255) * (b >> shift & 255);
  return total;
}

// Arithmetic on each byte or half of a word. `a` and `b` are one such part of each operand.
#define ROCM_ENV_PARTWISE(name, Part, result)                                    \
  template <int = 0>                                                             \
  __device__ inline unsigned name(unsigned left, unsigned right) {               \
    constexpr int bits = sizeof(Part) * 8, ones = (1 << bits) - 1;               \
    [[maybe_unused]] constexpr int least = std::is_signed<Part>::value ? -ones / 2 - 1 : 0, most = least + ones; \
    unsigned word = 0;                                                           \
    for (int shift = 0; shift < 32; shift += bits) {                             \
      const int a = static_cast<Part>(left >> shift);                            \
      const int b = static_cast<Part>(right >> shift);                           \
      word |= static_cast<unsigned>((result) & ones) << shift;                   \
    }                                                                            \
    return word;                                                                 \
  }
#define ROCM_ENV_UNSIGNED(name, result) \
  ROCM_ENV_PARTWISE(name##4, unsigned char, result) ROCM_ENV_PARTWISE(name##2, unsigned short, result)
#define ROCM_ENV_BOTH_SIGNS(unsigned_name, signed_name, result) \
  ROCM_ENV_UNSIGNED(unsigned_name, result)                      \
  ROCM_ENV_PARTWISE(signed_name##4, signed char, result) ROCM_ENV_PARTWISE(signed_name##2, short, result)
ROCM_ENV_UNSIGNED(__vadd, a + b)
ROCM_ENV_UNSIGNED(__vsub, a - b)
ROCM_ENV_UNSIGNED(__vcmpeq, a == b ? ones : 0)
ROCM_ENV_UNSIGNED(__vcmpne, a != b ? ones : 0)
ROCM_ENV_BOTH_SIGNS(__vaddus, __vaddss, max(least, min(a + b, most)))
ROCM_ENV_BOTH_SIGNS(__vsubus, __vsubss, max(least, min(a - b, most)))
ROCM_ENV_BOTH_SIGNS(__vabsdiffu, __vabsdiffs, a < b ? b - a : a - b)
ROCM_ENV_BOTH_SIGNS(__vminu, __vmins, min(a, b))
ROCM_ENV_BOTH_SIGNS(__vmaxu, __vmaxs, max(a, b))
ROCM_ENV_BOTH_SIGNS(__vcmpltu, __vcmplts, a < b ? ones : 0)
ROCM_ENV_BOTH_SIGNS(__vcmpleu, __vcmples, a <= b ? ones : 0)
ROCM_ENV_BOTH_SIGNS(__vcmpgtu, __vcmpgts, a > b ? ones : 0)
ROCM_ENV_BOTH_SIGNS(__vcmpgeu, __vcmpges, a >= b ? ones : 0)
#undef ROCM_ENV_BOTH_SIGNS
#undef ROCM_ENV_UNSIGNED
#undef ROCM_ENV_PARTWISE
