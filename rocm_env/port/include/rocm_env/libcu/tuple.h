// cuda::std::tuple and pair. std's cannot be assigned in device code before C++20, and its tuple lies backwards in memory.
#pragma once

#include <tuple>

#include "array.h"
#include "functional.h"

namespace rocm_env::libcu_std {

using ::std::get;

template <size_t Index, class T>
struct TupleItem {
  T value{};
};
template <size_t Index, class T>
struct TupleItem<Index, T&> {
  T& value;

  constexpr TupleItem(T& target) : value(target) {}
  TupleItem(const TupleItem&) = default;
  constexpr TupleItem& operator=(const TupleItem& other) { return value = other.value, *this; }
};
template <size_t Index, class T>
struct TupleItem<Index, T&&> {
  T&& value;
};

template <class Indices, class... Types>
struct TupleItems;
template <size_t... Index, class... Types>
struct TupleItems<index_sequence<Index...>, Types...> : TupleItem<Index, Types>... {
  TupleItems() = default;
  template <class... Values>
  constexpr TupleItems(in_place_t, Values&&... values) : TupleItem<Index, Types>{static_cast<Types>(::std::forward<Values>(values))}... {}
  template <class Other>
  constexpr TupleItems(piecewise_construct_t, Other&& other) : TupleItems(in_place, get<Index>(::std::forward<Other>(other))...) {}

  template <class Other>
  constexpr void assign(Other&& other) {
    ((void)(TupleItem<Index, Types>::value = get<Index>(::std::forward<Other>(other))), ...);
  }
};

template <class... Types>
struct tuple;
template <class First, class Second>
struct pair;

template <class T>
constexpr bool is_tuple = false;
template <class... Types>
constexpr bool is_tuple<tuple<Types...>> = true;
template <class First, class Second>
constexpr bool is_tuple<pair<First, Second>> = true;

template <class... Types>
struct tuple : TupleItems<index_sequence_for<Types...>, Types...> {
  using Items = TupleItems<index_sequence_for<Types...>, Types...>;
  template <class Other>
  using IfAlike = enable_if_t<is_tuple<remove_cvref_t<Other>> && !is_same_v<remove_cvref_t<Other>, tuple> &&
                              tuple_size<remove_cvref_t<Other>>::value == sizeof...(Types)>;

  tuple() = default;
  template <size_t Count = sizeof...(Types), class = enable_if_t<Count != 0>>
  constexpr tuple(const Types&... values) : Items(in_place, values...) {}
  template <class... Values, class = enable_if_t<sizeof...(Values) == sizeof...(Types) && sizeof...(Values)>,
            class = enable_if_t<conjunction_v<negation<is_same<tuple<remove_cvref_t<Values>...>, tuple<tuple>>>, is_constructible<Types, Values>...>>>
  constexpr tuple(Values&&... values) : Items(in_place, ::std::forward<Values>(values)...) {}
  template <class Other, class = IfAlike<Other>>
  constexpr tuple(Other&& other) : Items(piecewise_construct, ::std::forward<Other>(other)) {}

  template <class Other, class = IfAlike<Other>>
  constexpr tuple& operator=(Other&& other) {
    return Items::assign(::std::forward<Other>(other)), *this;
  }
  constexpr void swap(tuple& other) { libcu_std::swap(*this, other); }
};
template <class... Types>
tuple(Types...) -> tuple<Types...>;

template <class First, class Second>
struct pair {
  using first_type = First;
  using second_type = Second;

  First first;
  Second second;

  constexpr pair() : first(), second() {}
  template <class A = First, class B = Second, class = enable_if_t<is_constructible_v<First, A> && is_constructible_v<Second, B>>>
  constexpr pair(A&& a, B&& b) : first(::std::forward<A>(a)), second(::std::forward<B>(b)) {}
  template <class A, class B>
  constexpr pair(const pair<A, B>& other) : first(other.first), second(other.second) {}
  template <class A, class B>
  constexpr pair(const ::std::pair<A, B>& other) : first(other.first), second(other.second) {}

  constexpr operator ::std::pair<First, Second>() const { return {first, second}; }
  constexpr void swap(pair& other) { libcu_std::swap(*this, other); }
};
template <class First, class Second>
pair(First, Second) -> pair<First, Second>;

}  // namespace rocm_env::libcu_std

template <class... Types>
struct std::tuple_size<rocm_env::libcu_std::tuple<Types...>> : std::integral_constant<std::size_t, sizeof...(Types)> {};
template <std::size_t Index, class... Types>
struct std::tuple_element<Index, rocm_env::libcu_std::tuple<Types...>> : std::tuple_element<Index, std::tuple<Types...>> {};
template <class First, class Second>
struct std::tuple_size<rocm_env::libcu_std::pair<First, Second>> : std::integral_constant<std::size_t, 2> {};
template <std::size_t Index, class First, class Second>
struct std::tuple_element<Index, rocm_env::libcu_std::pair<First, Second>> : std::conditional<Index == 0, First, Second> {};

namespace rocm_env::libcu_std {

// Either of the item's two parameters is enough to find it among a tuple's bases.
#define ROCM_ENV_GET(qualifier, reference)                                                     \
  template <size_t Index, class T>                                                             \
  constexpr qualifier T reference get(qualifier TupleItem<Index, T> reference item) {          \
    return static_cast<qualifier T reference>(item.value);                                     \
  }                                                                                            \
  template <class T, size_t Index>                                                             \
  constexpr qualifier T reference get(qualifier TupleItem<Index, T> reference item) {          \
    return static_cast<qualifier T reference>(item.value);                                     \
  }                                                                                            \
  template <size_t Index, class First, class Second, class T = conditional_t<Index == 0, First, Second>> \
  constexpr qualifier T reference get(qualifier pair<First, Second> reference both) {          \
    if constexpr (Index == 0) return static_cast<qualifier T reference>(both.first);           \
    else return static_cast<qualifier T reference>(both.second);                               \
  }
ROCM_ENV_GET(, &)
ROCM_ENV_GET(, &&)
ROCM_ENV_GET(const, &)
#undef ROCM_ENV_GET

struct Ignore {
  template <class T>
  constexpr const Ignore& operator=(const T&) const {
    return *this;
  }
};
inline constexpr Ignore ignore;

template <class First, class Second>
constexpr pair<decay_t<First>, decay_t<Second>> make_pair(First&& first, Second&& second) {
  return {::std::forward<First>(first), ::std::forward<Second>(second)};
}
template <class... Types>
constexpr tuple<decay_t<Types>...> make_tuple(Types&&... values) {
  return {::std::forward<Types>(values)...};
}
template <class... Types>
constexpr tuple<Types&...> tie(Types&... targets) {
  return {targets...};
}
template <class... Types>
constexpr tuple<Types&&...> forward_as_tuple(Types&&... values) {
  return {::std::forward<Types>(values)...};
}

template <class Tuple>
using IndicesOf = make_index_sequence<tuple_size<remove_cvref_t<Tuple>>::value>;

template <class Function, class Tuple, size_t... Index>
constexpr decltype(auto) apply_items(Function&& function, Tuple&& items, index_sequence<Index...>) {
  return libcu_std::invoke(::std::forward<Function>(function), get<Index>(::std::forward<Tuple>(items))...);
}
template <class Function, class Tuple>
constexpr decltype(auto) apply(Function&& function, Tuple&& items) {
  return libcu_std::apply_items(::std::forward<Function>(function), ::std::forward<Tuple>(items), IndicesOf<Tuple>());
}

template <class A, class B, size_t... OfA, size_t... OfB>
constexpr auto join_items(A&& a, B&& b, index_sequence<OfA...>, index_sequence<OfB...>) {
  return tuple<tuple_element_t<OfA, remove_cvref_t<A>>..., tuple_element_t<OfB, remove_cvref_t<B>>...>{
      get<OfA>(::std::forward<A>(a))..., get<OfB>(::std::forward<B>(b))...};
}
constexpr tuple<> tuple_cat() { return {}; }
template <class First, class... Others>
constexpr auto tuple_cat(First&& first, Others&&... others) {
  auto rest = libcu_std::tuple_cat(::std::forward<Others>(others)...);
  return libcu_std::join_items(::std::forward<First>(first), ::std::move(rest), IndicesOf<First>(), IndicesOf<decltype(rest)>());
}

template <class... Types>
constexpr bool is_ordered<tuple<Types...>> = true;
template <class First, class Second>
constexpr bool is_ordered<pair<First, Second>> = true;

template <class A, class B, size_t... Index>
constexpr bool items_are_equal(const A& a, const B& b, index_sequence<Index...>) {
  return ((get<Index>(a) == get<Index>(b)) && ...);
}
template <class A, class B, size_t... Index>
constexpr bool items_are_less(const A& a, const B& b, index_sequence<Index...>) {
  bool less = false;
  (void)(((less = get<Index>(a) < get<Index>(b)) || get<Index>(b) < get<Index>(a)) || ...);
  return less;
}
template <class A, class B>
constexpr enable_if_t<is_tuple<A> && is_tuple<B>, bool> operator==(const A& a, const B& b) {
  return libcu_std::items_are_equal(a, b, IndicesOf<A>());
}
template <class A, class B>
constexpr enable_if_t<is_tuple<A> && is_tuple<B>, bool> operator<(const A& a, const B& b) {
  return libcu_std::items_are_less(a, b, IndicesOf<A>());
}

}  // namespace rocm_env::libcu_std
