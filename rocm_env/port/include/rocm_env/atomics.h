// CUDA's atomicAdd for half and bfloat16 values, and its 16-bit atomicCAS.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <type_traits>

struct __half;
struct __half2;
struct __hip_bfloat16;
struct __hip_bfloat162;

namespace rocm_env {

template <class T, class... Choices>
using if_one_of = typename std::enable_if<(std::is_same<T, Choices>::value || ...), T>::type;

// Replaces a value of two or four bytes with change(value), by swapping the word that holds it.
template <class T, class Change>
__device__ inline T atomic_update(T* address, Change change) {
  const unsigned offset = reinterpret_cast<std::uintptr_t>(address) & 3;
  unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
  const unsigned shift = offset * 8, mask = (sizeof(T) == 2 ? 0xffffu : ~0u) << shift;
  unsigned seen = __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT), expected;
  T old;
  do {
    expected = seen;
    unsigned bits = (expected & mask) >> shift;
    __builtin_memcpy(static_cast<void*>(&old), &bits, sizeof(T));
    const T changed = change(old);
    __builtin_memcpy(&bits, static_cast<const void*>(&changed), sizeof(T));
    seen = atomicCAS(word, expected, (expected & ~mask) | bits << shift);
  } while (seen != expected);
  return old;
}

}  // namespace rocm_env

template <class T>
__device__ inline T atomicAdd(T* address, rocm_env::if_one_of<T, __half, __hip_bfloat16> value) {
  return rocm_env::atomic_update(address, [&](T old) { return __hadd(old, value); });
}

template <class T>
__device__ inline T atomicAdd(T* address, rocm_env::if_one_of<T, __half2, __hip_bfloat162> value) {
  return rocm_env::atomic_update(address, [&](T old) { return __hadd2(old, value); });
}

template <int = 0>
__device__ inline unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  return rocm_env::atomic_update(address, [&](unsigned short old) { return old == expected ? value : old; });
}
