// The count of a shift that may be as large as the value's width. Such a shift moves every bit out, as with nvcc.
#pragma once

namespace rocm_env {

struct ShiftCount {
  unsigned long long bits;

  template <class Term>
  constexpr ShiftCount operator+(Term term) const {
    return {bits + static_cast<unsigned long long>(term)};
  }
  template <class Term>
  constexpr ShiftCount operator-(Term term) const {
    return {bits - static_cast<unsigned long long>(term)};
  }
};

template <class Value>
constexpr auto operator<<(Value value, ShiftCount count) -> decltype(+value) {
  return count.bits < 8 * sizeof(+value) ? value << count.bits : 0;
}

template <class Value>
constexpr auto operator>>(Value value, ShiftCount count) -> decltype(+value) {
  constexpr unsigned width = 8 * sizeof(+value);
  return count.bits < width ? value >> count.bits : value >> (width - 1) >> 1;
}

}  // namespace rocm_env
