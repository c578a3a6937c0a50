// The barriers that also take a vote of the block's threads.
//
// HIP's sum each wave with DPP, and so read lanes that are not running: those past the end of a block, and
// those that have returned. On gfx9 it is not settled what that gives. These count in shared memory.
#pragma once

#include "supply.h"

namespace rocm_env {

ROCM_ENV_ADDED int threads_for_which(bool holds) {
  // Dynamic shared memory follows these words. CUDA's vote takes none, so that memory begins at a multiple of
  // 1 KiB there, and code that swizzles addresses counts on that.
  __shared__ int words[256];
  int& votes = words[0];
  __scoped_atomic_store_n(&votes, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __syncthreads();
  if (holds) __scoped_atomic_fetch_add(&votes, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __syncthreads();
  const int count = __scoped_atomic_load_n(&votes, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __syncthreads();  // the next vote clears the counter
  return count;
}

}  // namespace rocm_env

ROCM_ENV_CORRECTED int __syncthreads_count(int predicate) { return rocm_env::threads_for_which(predicate); }
ROCM_ENV_CORRECTED int __syncthreads_and(int predicate) { return !rocm_env::threads_for_which(!predicate); }
ROCM_ENV_CORRECTED int __syncthreads_or(int predicate) { return rocm_env::threads_for_which(predicate) != 0; }
