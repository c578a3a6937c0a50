// cuda::std::optional, for values that need no destructor. std's cannot be changed in device code before C++20.
#pragma once

#include <optional>

#include "utility.h"

namespace rocm_env::libcu_std {

using ::std::nullopt_t;
inline constexpr nullopt_t nullopt = ::std::nullopt;

template <class T>
class optional {
  static_assert(is_trivially_destructible_v<T>, "rocm-env's cuda::std::optional holds only values that need no destructor");

 public:
  using value_type = T;

  constexpr optional(nullopt_t = nullopt) : nothing_(), is_set_(false) {}
  template <class Value = T, class = enable_if_t<!is_same_v<remove_cvref_t<Value>, optional> && is_convertible_v<Value, T>>>
  constexpr optional(Value&& value) : value_(::std::forward<Value>(value)), is_set_(true) {}
  template <class... Arguments>
  constexpr explicit optional(in_place_t, Arguments&&... arguments) : value_(::std::forward<Arguments>(arguments)...), is_set_(true) {}

  constexpr bool has_value() const { return is_set_; }
  constexpr explicit operator bool() const { return is_set_; }
  constexpr T& operator*() { return value_; }
  constexpr const T& operator*() const { return value_; }
  constexpr T* operator->() { return &value_; }
  constexpr const T* operator->() const { return &value_; }
  constexpr T& value() { return is_set_ ? void() : __builtin_trap(), value_; }
  constexpr const T& value() const { return is_set_ ? void() : __builtin_trap(), value_; }
  template <class Other>
  constexpr T value_or(Other&& other) const {
    return is_set_ ? value_ : static_cast<T>(::std::forward<Other>(other));
  }

  constexpr void reset() { is_set_ = false; }
  constexpr void swap(optional& other) { libcu_std::swap(*this, other); }
  template <class... Arguments>
  constexpr T& emplace(Arguments&&... arguments) {
    return *(*this = optional(in_place, ::std::forward<Arguments>(arguments)...));
  }

  friend constexpr bool operator==(const optional& a, const optional& b) { return a && b ? *a == *b : !a == !b; }
  friend constexpr bool operator<(const optional& a, const optional& b) { return b && (!a || *a < *b); }

 private:
  union {
    char nothing_;
    T value_;
  };
  bool is_set_;
};

template <class T>
optional(T) -> optional<T>;
template <class T>
constexpr bool is_ordered<optional<T>> = true;

template <class T>
constexpr optional<decay_t<T>> make_optional(T&& value) {
  return ::std::forward<T>(value);
}

}  // namespace rocm_env::libcu_std
