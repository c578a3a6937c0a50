// cuda::barrier, cuda::memcpy_async and the __mbarrier functions. A copy is over when its call returns.
#pragma once

#include <hip/hip_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "libcu/atomic.h"

#ifdef __HIP__

#define ROCM_ENV_BARRIER __device__ inline __attribute__((always_inline))

namespace rocm_env {

// The word of PTX's mbarrier: the arrivals that are missing, those of a whole phase above them, and the phase on top.
template <int Scope>
struct PhaseCounter {
  static constexpr uint64_t phase = uint64_t(1) << 63;
  uint64_t* word;

  ROCM_ENV_BARRIER void start(uint64_t count) const { __scoped_atomic_store_n(word, count << 32 | count, __ATOMIC_RELAXED, Scope); }

  template <class Completion>
  ROCM_ENV_BARRIER uint64_t arrive(uint32_t count, bool drops, Completion&& complete) const {
    const uint64_t change = count | (drops ? uint64_t(count) << 32 : 0);
    const uint64_t state = __scoped_atomic_fetch_sub(word, change, __ATOMIC_ACQ_REL, Scope);
    if (uint32_t(state) == count) {
      complete();
      __scoped_atomic_fetch_add(word, phase | ((state - change) & ~phase) >> 32, __ATOMIC_RELEASE, Scope);
    }
    // The last to arrive must end the phase before its neighbours start to wait for that.
    __builtin_amdgcn_wave_barrier();
    return state;
  }

  ROCM_ENV_BARRIER bool is_over(uint64_t state) const {
    if ((__scoped_atomic_load_n(word, __ATOMIC_ACQUIRE, Scope) ^ state) & phase) return true;
    __builtin_amdgcn_s_sleep(1);
    return false;
  }
};
using BlockPhaseCounter = PhaseCounter<__MEMORY_SCOPE_WRKGRP>;

struct NoCompletion {
  ROCM_ENV_BARRIER void operator()() const {}
};

struct OneThread {
  ROCM_ENV_BARRIER unsigned thread_rank() const { return 0; }
  ROCM_ENV_BARRIER unsigned size() const { return 1; }
};

template <class Piece, class Group>
ROCM_ENV_BARRIER void copy_pieces(const Group& group, void* to, const void* from, size_t bytes) {
  typedef Piece __attribute__((may_alias)) Raw;
  for (size_t i = group.thread_rank(); i < bytes / sizeof(Piece); i += group.size()) {
    static_cast<Raw*>(to)[i] = static_cast<const Raw*>(from)[i];
  }
}

template <class Group>
ROCM_ENV_BARRIER void copy_together(const Group& group, void* to, const void* from, size_t bytes, size_t alignment) {
  const size_t misfit = alignment >= 16 ? 0 : uintptr_t(to) | uintptr_t(from) | bytes;
  if (misfit % 16 == 0) copy_pieces<uint32_t __attribute__((ext_vector_type(4)))>(group, to, from, bytes);
  else if (alignment >= 4 || misfit % 4 == 0) copy_pieces<uint32_t>(group, to, from, bytes);
  else copy_pieces<uint8_t>(group, to, from, bytes);
}

template <class Size, class = void>
constexpr size_t promised_alignment = 1;
template <class Size>
constexpr size_t promised_alignment<Size, std::void_t<decltype(Size::align)>> = Size::align;

}  // namespace rocm_env

namespace cuda {

template <size_t Alignment>
struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;

  constexpr explicit aligned_size_t(size_t bytes) : value(bytes) {}
  constexpr operator size_t() const { return value; }
};

enum class async_contract_fulfillment { none, async };

template <thread_scope Scope, class Completion = rocm_env::NoCompletion>
class barrier {
 public:
  using arrival_token = uint64_t;

  barrier() = default;
  barrier(const barrier&) = delete;
  barrier& operator=(const barrier&) = delete;
  __host__ __device__ explicit barrier(ptrdiff_t count, Completion completion = Completion())
      : word_(uint64_t(count) << 32 | count), completion_(completion) {}

  __host__ __device__ friend void init(barrier* target, ptrdiff_t count) { target->word_ = uint64_t(count) << 32 | count; }
  __host__ __device__ friend void init(barrier* target, ptrdiff_t count, Completion completion) {
    init(target, count);
    __builtin_memcpy(static_cast<void*>(&target->completion_), &completion, std::is_empty_v<Completion> ? 0 : sizeof completion);
  }

  static constexpr ptrdiff_t max() { return (1 << 20) - 1; }

  ROCM_ENV_BARRIER arrival_token arrive(ptrdiff_t count = 1) { return counter().arrive(count, false, completion_); }
  ROCM_ENV_BARRIER void arrive_and_drop() { counter().arrive(1, true, completion_); }
  ROCM_ENV_BARRIER void arrive_and_wait() { wait(arrive()); }
  ROCM_ENV_BARRIER bool try_wait_parity(bool parity) const { return counter().is_over(uint64_t(parity) << 63); }
  ROCM_ENV_BARRIER void wait(arrival_token&& token) const { wait_parity(token >> 63); }
  ROCM_ENV_BARRIER void wait_parity(bool parity) const {
    while (!try_wait_parity(parity)) {
    }
  }

 private:
  ROCM_ENV_BARRIER auto counter() const { return rocm_env::PhaseCounter<memory_scope<Scope>>{&word_}; }

  mutable uint64_t word_;
  [[no_unique_address]] Completion completion_;
};

namespace device {
ROCM_ENV_BARRIER uint64_t* barrier_native_handle(barrier<thread_scope_block>& target) { return reinterpret_cast<uint64_t*>(&target); }
}  // namespace device

// The last argument is the barrier or the pipeline that would wait for the copy.
template <class Group, class Size, class Waiter>
ROCM_ENV_BARRIER async_contract_fulfillment memcpy_async(const Group& group, void* to, const void* from, Size bytes, Waiter&) {
  rocm_env::copy_together(group, to, from, bytes, rocm_env::promised_alignment<Size>);
  return async_contract_fulfillment::none;
}

template <class Size, class Waiter>
ROCM_ENV_BARRIER async_contract_fulfillment memcpy_async(void* to, const void* from, Size bytes, Waiter& waiter) {
  return cuda::memcpy_async(rocm_env::OneThread(), to, from, bytes, waiter);
}

}  // namespace cuda

using __mbarrier_t = uint64_t;
using __mbarrier_token_t = uint64_t;

ROCM_ENV_BARRIER uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }
ROCM_ENV_BARRIER void __mbarrier_init(__mbarrier_t* word, uint32_t count) { rocm_env::BlockPhaseCounter{word}.start(count); }
ROCM_ENV_BARRIER void __mbarrier_inval(__mbarrier_t*) {}
ROCM_ENV_BARRIER uint32_t __mbarrier_token_pending_count(__mbarrier_token_t token) { return uint32_t(token); }
ROCM_ENV_BARRIER __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* word) {
  return rocm_env::BlockPhaseCounter{word}.arrive(1, false, rocm_env::NoCompletion());
}
ROCM_ENV_BARRIER __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* word) {
  return rocm_env::BlockPhaseCounter{word}.arrive(1, true, rocm_env::NoCompletion());
}
ROCM_ENV_BARRIER bool __mbarrier_test_wait(__mbarrier_t* word, __mbarrier_token_t token) {
  return rocm_env::BlockPhaseCounter{word}.is_over(token);
}
ROCM_ENV_BARRIER bool __mbarrier_test_wait_parity(__mbarrier_t* word, bool parity) {
  return __mbarrier_test_wait(word, uint64_t(parity) << 63);
}
ROCM_ENV_BARRIER bool __mbarrier_try_wait(__mbarrier_t* word, __mbarrier_token_t token, uint32_t) {
  return __mbarrier_test_wait(word, token);
}
ROCM_ENV_BARRIER bool __mbarrier_try_wait_parity(__mbarrier_t* word, bool parity, uint32_t) {
  return __mbarrier_test_wait_parity(word, parity);
}

#undef ROCM_ENV_BARRIER

#endif  // __HIP__
