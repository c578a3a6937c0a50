// <cuda/cmath>, and the algorithms of <numeric>, which device code cannot call before C++20.
#pragma once

#include <iterator>
#include <numeric>

#include "functional.h"

namespace rocm_env::libcu_std {

template <class In, class T, class Operation = plus<>>
constexpr T accumulate(In first, In last, T total, Operation operation = {}) {
  for (; first != last; ++first) total = operation(::std::move(total), *first);
  return total;
}

template <class In, class T = typename iterator_traits<In>::value_type, class Operation = plus<>>
constexpr T reduce(In first, In last, T total = {}, Operation operation = {}) {
  return libcu_std::accumulate(first, last, total, operation);
}

template <class In, class Other, class T, class Add = plus<>, class Multiply = multiplies<>>
constexpr T inner_product(In first, In last, Other other, T total, Add add = {}, Multiply multiply = {}) {
  for (; first != last; ++first, ++other) total = add(::std::move(total), multiply(*first, *other));
  return total;
}

template <class Out, class T>
constexpr void iota(Out first, Out last, T value) {
  for (; first != last; ++first, ++value) *first = value;
}

}  // namespace rocm_env::libcu_std

namespace rocm_env::libcu {

template <class A, class B>
constexpr ::std::common_type_t<A, B> ceil_div(A a, B b) {
  return a / b + (a % b != 0);
}
template <class A, class B>
constexpr ::std::common_type_t<A, B> round_up(A a, B b) {
  return libcu::ceil_div(a, b) * b;
}
template <class A, class B>
constexpr ::std::common_type_t<A, B> round_down(A a, B b) {
  return a / b * b;
}

}  // namespace rocm_env::libcu
