// cuda::std::array. std's cannot be filled, swapped or compared in device code before C++20.
#pragma once

#include <array>
#include <iterator>

#include "utility.h"

namespace rocm_env::libcu_std {

template <class T, size_t Count>
struct array {
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = T*;
  using const_iterator = const T*;

  T elements[Count ? Count : 1];

#define ROCM_ENV_ACCESS(qualifier)                                                                                  \
  constexpr qualifier T* data() qualifier { return elements; }                                                      \
  constexpr qualifier T* begin() qualifier { return elements; }                                                     \
  constexpr qualifier T* end() qualifier { return elements + Count; }                                               \
  constexpr auto rbegin() qualifier { return reverse_iterator<qualifier T*>(end()); }                               \
  constexpr auto rend() qualifier { return reverse_iterator<qualifier T*>(begin()); }                               \
  constexpr qualifier T& operator[](size_t index) qualifier { return elements[index]; }                             \
  constexpr qualifier T& at(size_t index) qualifier { return index < Count ? void() : __builtin_trap(), elements[index]; } \
  constexpr qualifier T& front() qualifier { return elements[0]; }                                                  \
  constexpr qualifier T& back() qualifier { return elements[Count - 1]; }
  ROCM_ENV_ACCESS()
  ROCM_ENV_ACCESS(const)
#undef ROCM_ENV_ACCESS

  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
  constexpr size_t size() const { return Count; }
  constexpr size_t max_size() const { return Count; }
  constexpr bool empty() const { return !Count; }

  constexpr void fill(const T& value) {
    for (T& element : *this) element = value;
  }
  constexpr void swap(array& other) { libcu_std::swap(elements, other.elements); }
};

template <class T, class... Others>
array(T, Others...) -> array<T, 1 + sizeof...(Others)>;

template <class T, size_t Count>
constexpr bool is_ordered<array<T, Count>> = true;

template <class T, size_t Count>
constexpr bool operator==(const array<T, Count>& a, const array<T, Count>& b) {
  for (size_t i = 0; i < Count; ++i) {
    if (!(a[i] == b[i])) return false;
  }
  return true;
}

template <class T, size_t Count>
constexpr bool operator<(const array<T, Count>& a, const array<T, Count>& b) {
  for (size_t i = 0; i < Count; ++i) {
    if (a[i] < b[i] || b[i] < a[i]) return a[i] < b[i];
  }
  return false;
}

template <size_t Index, class T, size_t Count>
constexpr T& get(array<T, Count>& whole) {
  return whole[Index];
}
template <size_t Index, class T, size_t Count>
constexpr const T& get(const array<T, Count>& whole) {
  return whole[Index];
}
template <size_t Index, class T, size_t Count>
constexpr T&& get(array<T, Count>&& whole) {
  return ::std::move(whole[Index]);
}

}  // namespace rocm_env::libcu_std

template <class T, std::size_t Count>
struct std::tuple_size<rocm_env::libcu_std::array<T, Count>> : std::integral_constant<std::size_t, Count> {};
template <std::size_t Index, class T, std::size_t Count>
struct std::tuple_element<Index, rocm_env::libcu_std::array<T, Count>> : rocm_env::libcu_std::type_identity<T> {};
