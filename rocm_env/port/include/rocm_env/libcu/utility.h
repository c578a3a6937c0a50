// swap and exchange, and the type traits that libcu++ brings to C++17 from later standards.
#pragma once

#include <utility>

#include "namespaces.h"

namespace rocm_env::libcu_std {

template <class T>
struct type_identity {
  using type = T;
};
template <class T>
using type_identity_t = typename type_identity<T>::type;
template <class T>
using remove_cvref = remove_cv<remove_reference_t<T>>;
template <class T>
using remove_cvref_t = typename remove_cvref<T>::type;

constexpr bool is_constant_evaluated() { return __builtin_is_constant_evaluated(); }
[[noreturn]] ROCM_ENV_LIBCU inline void unreachable() { __builtin_unreachable(); }

template <class Enum>
constexpr auto to_underlying(Enum value) {
  return static_cast<underlying_type_t<Enum>>(value);
}

template <class T, class New = T>
constexpr T exchange(T& target, New&& value) {
  T old = ::std::move(target);
  target = ::std::forward<New>(value);
  return old;
}

template <class T>
constexpr enable_if_t<is_move_constructible_v<T> && is_move_assignable_v<T>> swap(T& a, T& b) {
  b = libcu_std::exchange(a, ::std::move(b));
}

template <class T, size_t Count>
constexpr void swap(T (&a)[Count], T (&b)[Count]) {
  for (size_t i = 0; i < Count; ++i) libcu_std::swap(a[i], b[i]);
}

// A class of ours that sets this and has == and < gets the other four comparisons.
template <class T>
constexpr bool is_ordered = false;
template <class A, class B>
using IfOrdered = enable_if_t<is_ordered<A> || is_ordered<B>, bool>;

template <class A, class B>
constexpr IfOrdered<A, B> operator!=(const A& a, const B& b) {
  return !(a == b);
}
template <class A, class B>
constexpr IfOrdered<A, B> operator>(const A& a, const B& b) {
  return b < a;
}
template <class A, class B>
constexpr IfOrdered<A, B> operator<=(const A& a, const B& b) {
  return a < b || a == b;
}
template <class A, class B>
constexpr IfOrdered<A, B> operator>=(const A& a, const B& b) {
  return b < a || a == b;
}

}  // namespace rocm_env::libcu_std
