// cuda::atomic and cuda::atomic_ref, for values of 1, 2, 4 or 8 bytes.
#pragma once

#include <atomic>
#include <cstdint>

#include "utility.h"

namespace rocm_env::libcu {

using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_consume;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;

#define ROCM_ENV_ATOMIC ROCM_ENV_LIBCU __attribute__((always_inline))
#define ROCM_ENV_ORDER memory_order order = memory_order_seq_cst

ROCM_ENV_ATOMIC inline void pause() {
#ifdef __HIP_DEVICE_COMPILE__
  __builtin_amdgcn_s_sleep(1);
#endif
}

// `Holder` says where the value is. Each operation is const volatile, so that any object has it.
template <class T, thread_scope Scope, class Holder>
class AtomicOperations {
  static_assert(sizeof(T) <= 8 && !(sizeof(T) & (sizeof(T) - 1)), "rocm-env's cuda::atomic holds 1, 2, 4 or 8 bytes");
  using Word = __type_pack_element<__builtin_ctz(sizeof(T)), uint8_t, uint16_t, uint32_t, uint64_t>;
  static constexpr int scope = memory_scope<Scope>;

  ROCM_ENV_ATOMIC T* place() const volatile { return static_cast<const Holder*>(const_cast<const AtomicOperations*>(this))->address(); }
  ROCM_ENV_ATOMIC Word* word() const volatile { return (Word*)place(); }
  ROCM_ENV_ATOMIC static Word bits(T value) { return __builtin_bit_cast(Word, value); }
  ROCM_ENV_ATOMIC static T value_of(Word word) { return __builtin_bit_cast(T, word); }

  template <class Change>
  ROCM_ENV_ATOMIC T update(memory_order order, Change change) const volatile {
    T seen = load(memory_order_relaxed);
    while (!compare_exchange_weak(seen, change(seen), order)) {
    }
    return seen;
  }

 public:
  using value_type = T;
  using difference_type = ::std::conditional_t<::std::is_pointer_v<T>, ptrdiff_t, T>;
  static constexpr bool is_always_lock_free = true;
  static constexpr size_t required_alignment = sizeof(T);

  ROCM_ENV_ATOMIC bool is_lock_free() const volatile { return true; }
  ROCM_ENV_ATOMIC T load(ROCM_ENV_ORDER) const volatile { return value_of(__scoped_atomic_load_n(word(), int(order), scope)); }
  ROCM_ENV_ATOMIC void store(T value, ROCM_ENV_ORDER) const volatile { __scoped_atomic_store_n(word(), bits(value), int(order), scope); }
  ROCM_ENV_ATOMIC T exchange(T value, ROCM_ENV_ORDER) const volatile {
    return value_of(__scoped_atomic_exchange_n(word(), bits(value), int(order), scope));
  }
  ROCM_ENV_ATOMIC operator T() const volatile { return load(); }

  ROCM_ENV_ATOMIC bool compare_exchange_strong(T& expected, T wanted, memory_order order, memory_order otherwise) const volatile {
    Word seen = bits(expected);
    const bool matched = __scoped_atomic_compare_exchange_n(word(), &seen, bits(wanted), false, int(order), int(otherwise), scope);
    if (!matched) expected = value_of(seen);
    return matched;
  }
  ROCM_ENV_ATOMIC bool compare_exchange_strong(T& expected, T wanted, ROCM_ENV_ORDER) const volatile {
    const memory_order otherwise = order == memory_order_acq_rel ? memory_order_acquire : order == memory_order_release ? memory_order_relaxed : order;
    return compare_exchange_strong(expected, wanted, order, otherwise);
  }
  template <class... Orders>
  ROCM_ENV_ATOMIC bool compare_exchange_weak(T& expected, T wanted, Orders... orders) const volatile {
    return compare_exchange_strong(expected, wanted, orders...);
  }

#define ROCM_ENV_FETCH(name, sign)                                                                                          \
  ROCM_ENV_ATOMIC T fetch_##name(difference_type value, ROCM_ENV_ORDER) const volatile {                                    \
    if constexpr (::std::is_pointer_v<T>) return value_of(__scoped_atomic_fetch_##name(word(), value * sizeof(*T()), int(order), scope)); \
    else if constexpr (::std::is_arithmetic_v<T>) return __scoped_atomic_fetch_##name(place(), value, int(order), scope);   \
    else return update(order, [value](T old) { return old sign value; });                                                   \
  }                                                                                                                         \
  ROCM_ENV_ATOMIC T operator sign##=(difference_type value) const volatile { return fetch_##name(value) sign value; }
  ROCM_ENV_FETCH(add, +)
  ROCM_ENV_FETCH(sub, -)
  ROCM_ENV_FETCH(and, &)
  ROCM_ENV_FETCH(or, |)
  ROCM_ENV_FETCH(xor, ^)
#undef ROCM_ENV_FETCH

  ROCM_ENV_ATOMIC T fetch_min(T value, ROCM_ENV_ORDER) const volatile {
    if constexpr (::std::is_integral_v<T>) return __scoped_atomic_fetch_min(place(), value, int(order), scope);
    else return update(order, [value](T old) { return old < value ? old : value; });
  }
  ROCM_ENV_ATOMIC T fetch_max(T value, ROCM_ENV_ORDER) const volatile {
    if constexpr (::std::is_integral_v<T>) return __scoped_atomic_fetch_max(place(), value, int(order), scope);
    else return update(order, [value](T old) { return old > value ? old : value; });
  }

  ROCM_ENV_ATOMIC T operator++() const volatile { return *this += 1; }
  ROCM_ENV_ATOMIC T operator--() const volatile { return *this -= 1; }
  ROCM_ENV_ATOMIC T operator++(int) const volatile { return fetch_add(1); }
  ROCM_ENV_ATOMIC T operator--(int) const volatile { return fetch_sub(1); }

  ROCM_ENV_ATOMIC void wait(T old, ROCM_ENV_ORDER) const volatile {
    while (bits(load(order)) == bits(old)) pause();
  }
  // Whoever waits keeps looking, and needs no call.
  ROCM_ENV_ATOMIC void notify_one() const volatile {}
  ROCM_ENV_ATOMIC void notify_all() const volatile {}
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic : public AtomicOperations<T, Scope, atomic<T, Scope>> {
 public:
  atomic() = default;
  constexpr atomic(T value) : value_(value) {}
  atomic(const atomic&) = delete;

  ROCM_ENV_ATOMIC T operator=(T value) { return this->store(value), value; }
  ROCM_ENV_ATOMIC T operator=(T value) volatile { return this->store(value), value; }
  ROCM_ENV_ATOMIC T* address() const { return &value_; }

 private:
  alignas(sizeof(T)) mutable T value_;
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic_ref : public AtomicOperations<::std::remove_cv_t<T>, Scope, atomic_ref<T, Scope>> {
 public:
  constexpr explicit atomic_ref(T& target) : target_(&target) {}
  atomic_ref(const atomic_ref&) = default;
  atomic_ref& operator=(const atomic_ref&) = delete;

  ROCM_ENV_ATOMIC auto operator=(T value) const { return this->store(value), value; }
  ROCM_ENV_ATOMIC auto address() const { return const_cast<::std::remove_cv_t<T>*>(target_); }

 private:
  T* target_;
};

ROCM_ENV_ATOMIC inline void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
#ifdef __HIP_DEVICE_COMPILE__
  if (order == memory_order_relaxed) return;
  if (scope == thread_scope_system) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  else if (scope == thread_scope_device) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
#else
  __atomic_thread_fence(int(order));
#endif
}

}  // namespace rocm_env::libcu

namespace rocm_env::libcu_std {

using libcu::atomic;
using libcu::atomic_ref;
using libcu::atomic_thread_fence;

using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_llong = atomic<long long>;
using atomic_ullong = atomic<unsigned long long>;
using atomic_int32_t = atomic<int32_t>;
using atomic_uint32_t = atomic<uint32_t>;
using atomic_int64_t = atomic<int64_t>;
using atomic_uint64_t = atomic<uint64_t>;
using atomic_size_t = atomic<size_t>;

class atomic_flag {
 public:
  atomic_flag() = default;
  constexpr atomic_flag(bool is_set) : state_(is_set) {}

  ROCM_ENV_ATOMIC bool test(ROCM_ENV_ORDER) const volatile { return state_.load(order); }
  ROCM_ENV_ATOMIC bool test_and_set(ROCM_ENV_ORDER) volatile { return state_.exchange(1, order); }
  ROCM_ENV_ATOMIC void clear(ROCM_ENV_ORDER) volatile { state_.store(0, order); }

 private:
  atomic<int> state_;
};

#define ROCM_ENV_FREE_FORM(function, member)                                 \
  template <class Atomic, class... Arguments>                                \
  ROCM_ENV_ATOMIC auto function(Atomic* target, Arguments... arguments) {    \
    return target->member(arguments...);                                     \
  }
#define ROCM_ENV_FREE_FORMS(name) ROCM_ENV_FREE_FORM(atomic_##name, name) ROCM_ENV_FREE_FORM(atomic_##name##_explicit, name)
ROCM_ENV_FREE_FORMS(load)
ROCM_ENV_FREE_FORMS(store)
ROCM_ENV_FREE_FORMS(exchange)
ROCM_ENV_FREE_FORMS(fetch_add)
ROCM_ENV_FREE_FORMS(fetch_sub)
ROCM_ENV_FREE_FORMS(fetch_and)
ROCM_ENV_FREE_FORMS(fetch_or)
ROCM_ENV_FREE_FORMS(fetch_xor)
#undef ROCM_ENV_FREE_FORMS
#undef ROCM_ENV_FREE_FORM

}  // namespace rocm_env::libcu_std

#undef ROCM_ENV_ORDER
#undef ROCM_ENV_ATOMIC
