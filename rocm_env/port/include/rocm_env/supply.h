// How these headers place a function beside an SDK's, without knowing the SDK's version.
#pragma once

#include <type_traits>

// For a function that HIP lacks. A template loses to a plain function, such as a project's own fallback.
#define ROCM_ENV_ADDED template <int = 0> __attribute__((device, always_inline)) inline

// For a function that HIP gets wrong. clang prefers one with an enable_if attribute to its equal.
#define ROCM_ENV_CORRECTED __attribute__((enable_if(true, ""), device, always_inline)) static inline

#ifdef __HIP__
#define ROCM_ENV_BOTH_SIDES __attribute__((host, device))
#else
#define ROCM_ENV_BOTH_SIDES
#endif
#define ROCM_ENV_ANYWHERE ROCM_ENV_BOTH_SIDES __attribute__((always_inline)) inline
#define ROCM_ENV_ADDED_ANYWHERE template <int = 0> ROCM_ENV_ANYWHERE

namespace rocm_env {

template <bool condition, class T = int>
using only_if = typename std::enable_if<condition, T>::type;

template <class T, class... Choices>
using if_one_of = only_if<(std::is_same<T, Choices>::value || ...), T>;

template <class To, class From>
ROCM_ENV_ANYWHERE constexpr To bit_cast(const From& value) {
  return __builtin_bit_cast(To, value);
}

}  // namespace rocm_env
