// Carries a case's arguments in and its result out, as bit patterns.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

namespace sweep {

using Word = unsigned long long;
constexpr int kLanes = 256, kSlots = kLanes + 8;

template <class T>
__host__ __device__ __forceinline__ T value(Word bits) {
  T result;
  memcpy(static_cast<void*>(&result), &bits, sizeof(T));
  return result;
}

template <class T>
__host__ __device__ __forceinline__ Word bits(T result) {
  static_assert(sizeof(T) <= sizeof(Word), "a result has at most 8 bytes");
  Word word = 0;
  memcpy(&word, static_cast<const void*>(&result), sizeof(T));
  return word;
}

// A result's type is compared too. Its code is an index into TYPES of compare.py.
template <class T>
struct Type {
  static constexpr int size_rank = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) <= 4 ? 2 : 3;
  static constexpr int code = size_rank + (!std::is_integral<T>::value ? 8 : std::is_signed<T>::value ? 0 : 4);
};
#define SWEEP_TYPE(T, number) template <> struct sweep::Type<T> { static constexpr int code = number; };

template <class T>
__host__ __device__ __forceinline__ Word type_code(T) {
  return Type<T>::code;
}

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(1);
}

// Each case has kSlots words: its type's code, and then its results.
inline void run(const std::vector<Word>& inputs, int cases, void (*launch)(const Word*, Word*),
                void (*on_host)(const Word*, Word*)) {
  std::vector<Word> results(cases * kSlots);
  Word *in, *out;
  check(cudaMalloc(&in, inputs.size() * sizeof(Word)));
  check(cudaMalloc(&out, results.size() * sizeof(Word)));
  check(cudaMemcpy(in, inputs.data(), inputs.size() * sizeof(Word), cudaMemcpyHostToDevice));
  check(cudaMemset(out, 0, results.size() * sizeof(Word)));
  launch(in, out);
  check(cudaGetLastError());
  check(cudaMemcpy(results.data(), out, results.size() * sizeof(Word), cudaMemcpyDeviceToHost));
  on_host(inputs.data(), results.data());
  for (size_t i = 0; i < results.size(); ++i) printf("%llx%c", results[i], (i + 1) % kSlots ? ' ' : '\n');
}

}  // namespace sweep

SWEEP_TYPE(bool, 12)
SWEEP_TYPE(float, 13)
SWEEP_TYPE(double, 14)
SWEEP_TYPE(float2, 15)
