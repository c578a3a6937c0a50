// <cuda/functional>, and what device code cannot call of <functional>.
#pragma once

#include <functional>

#include "utility.h"

namespace rocm_env::libcu_std {

struct identity {
  template <class T>
  constexpr T&& operator()(T&& value) const {
    return ::std::forward<T>(value);
  }
};

template <class Member, class Object, class... Arguments>
ROCM_ENV_LIBCU constexpr decltype(auto) invoke_member(Member member, Object&& object, Arguments&&... arguments) {
  if constexpr (is_pointer_v<decay_t<Object>>) return libcu_std::invoke_member(member, *object, ::std::forward<Arguments>(arguments)...);
  else if constexpr (is_member_object_pointer_v<Member>) return (::std::forward<Object>(object).*member);
  else return (::std::forward<Object>(object).*member)(::std::forward<Arguments>(arguments)...);
}

template <class Function, class... Arguments>
ROCM_ENV_LIBCU constexpr decltype(auto) invoke(Function&& function, Arguments&&... arguments) {
  if constexpr (is_member_pointer_v<decay_t<Function>>) return libcu_std::invoke_member(function, ::std::forward<Arguments>(arguments)...);
  else return ::std::forward<Function>(function)(::std::forward<Arguments>(arguments)...);
}

}  // namespace rocm_env::libcu_std

namespace rocm_env::libcu {

template <class T, bool TakesLarger>
struct Extreme {
  template <class A, class B, class Result = ::std::conditional_t<::std::is_void_v<T>, ::std::common_type_t<A, B>, T>>
  constexpr Result operator()(const A& first, const B& second) const {
    const Result a = first, b = second;
    return (TakesLarger ? a < b : !(a < b)) ? b : a;
  }
};
template <class T = void>
struct maximum : Extreme<T, true> {};
template <class T = void>
struct minimum : Extreme<T, false> {};

// clang can deduce what a device lambda returns, which nvcc cannot.
template <class Result, class Function>
constexpr ::std::decay_t<Function> proclaim_return_type(Function&& function) {
  return ::std::forward<Function>(function);
}

}  // namespace rocm_env::libcu
