// cuda::counting_semaphore and cuda::latch.
#pragma once

#include <climits>

#include "atomic.h"

namespace rocm_env::libcu {

template <thread_scope Scope, ptrdiff_t Most = INT_MAX>
class counting_semaphore {
 public:
  counting_semaphore() = default;
  constexpr explicit counting_semaphore(ptrdiff_t count) : count_(count) {}

  static constexpr ptrdiff_t max() { return Most; }
  ROCM_ENV_LIBCU void release(ptrdiff_t count = 1) { count_.fetch_add(count, memory_order_release); }
  ROCM_ENV_LIBCU bool try_acquire() {
    int seen = count_.load(memory_order_relaxed);
    return seen > 0 && count_.compare_exchange_strong(seen, seen - 1, memory_order_acquire);
  }
  ROCM_ENV_LIBCU void acquire() {
    while (!try_acquire()) pause();
  }

 private:
  atomic<int, Scope> count_;
};

template <thread_scope Scope>
using binary_semaphore = counting_semaphore<Scope, 1>;

template <thread_scope Scope>
class latch {
 public:
  constexpr explicit latch(ptrdiff_t count) : count_(count) {}

  ROCM_ENV_LIBCU void count_down(ptrdiff_t count = 1) { count_.fetch_sub(count, memory_order_release); }
  ROCM_ENV_LIBCU bool try_wait() const { return !count_.load(memory_order_acquire); }
  ROCM_ENV_LIBCU void wait() const {
    while (!try_wait()) pause();
  }
  ROCM_ENV_LIBCU void arrive_and_wait(ptrdiff_t count = 1) { count_down(count), wait(); }

 private:
  atomic<ptrdiff_t, Scope> count_;
};

}  // namespace rocm_env::libcu

namespace rocm_env::libcu_std {

template <ptrdiff_t Most = INT_MAX>
using counting_semaphore = libcu::counting_semaphore<libcu::thread_scope_system, Most>;
using binary_semaphore = counting_semaphore<1>;
using latch = libcu::latch<libcu::thread_scope_system>;

}  // namespace rocm_env::libcu_std
