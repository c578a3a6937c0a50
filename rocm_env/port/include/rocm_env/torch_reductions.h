// What the porter puts in place of the reductions of torch's block_reduce.cuh, which span the hardware's wave.
// As there, the result is in the first thread, and `shared` has room for a value from each warp.
#pragma once

#include <limits>

#include "warp.h"

namespace rocm_env::torch_reductions {

struct Block1D {
  static ROCM_ENV_DEVICE int Tid() { return threadIdx.x; }
  static ROCM_ENV_DEVICE int Warps() { return blockDim.x / 32; }
};

struct Block2D {
  static ROCM_ENV_DEVICE int Tid() { return threadIdx.x + threadIdx.y * blockDim.x; }
  static ROCM_ENV_DEVICE int Warps() { return blockDim.x * blockDim.y / 32; }
};

template <class T>
struct Sum {
  ROCM_ENV_DEVICE T combine(T a, T b) const { return a + b; }
};

template <class T>
struct Max {
  ROCM_ENV_DEVICE T combine(T a, T b) const { return a != a || b < a ? a : b; }  // a NaN wins
};

template <class T, class Operation>
ROCM_ENV_DEVICE T WarpReduce(T value, const Operation& operation) {
#pragma unroll
  for (int delta = 16; delta; delta /= 2) value = operation.combine(value, shuffle_down(value, delta));
  return value;
}

template <class T, class Operation, class Block = Block1D>
ROCM_ENV_DEVICE T BlockReduce(T value, const Operation& operation, const T& identity, T* shared) {
  const int thread = Block::Tid();
  value = torch_reductions::WarpReduce(value, operation);
  __syncthreads();
  if (thread % 32 == 0) shared[thread / 32] = value;
  __syncthreads();
  value = thread < Block::Warps() ? shared[thread] : identity;
  return thread < 32 ? torch_reductions::WarpReduce(value, operation) : value;
}

template <class T>
ROCM_ENV_DEVICE T WarpReduceSum(T value) {
  return torch_reductions::WarpReduce(value, Sum<T>());
}

template <class T>
ROCM_ENV_DEVICE T WarpReduceMax(T value) {
  return torch_reductions::WarpReduce(value, Max<T>());
}

template <class T, class Block = Block1D>
ROCM_ENV_DEVICE T BlockReduceSum(T value, T* shared) {
  return torch_reductions::BlockReduce<T, Sum<T>, Block>(value, {}, T(0), shared);
}

template <class T, class Block = Block1D>
ROCM_ENV_DEVICE T BlockReduceMax(T value, T* shared) {
  return torch_reductions::BlockReduce<T, Max<T>, Block>(value, {}, std::numeric_limits<T>::lowest(), shared);
}

}  // namespace rocm_env::torch_reductions
