// What the types for half and bfloat16 values have in common.
#pragma once

#include <hip/hip_vector_types.h>

#include <cstdint>

#include "rounding.h"

#ifdef __HIP__
#include "atomics.h"
#endif

namespace rocm_env {

// Not std::is_arithmetic: libstdc++'s calls a host function, which clang refuses in some device declarations.
template <class T>
constexpr bool is_number = __is_arithmetic(T) || std::is_enum<T>::value || std::is_same<T, _Float16>::value ||
                           std::is_same<T, __bf16>::value;

// A Format has the types Raw and Native, and encodes a float, rounding to nearest, and decodes to one.
template <class Format, Round to = Round::nearest, class T>
ROCM_ENV_ANYWHERE constexpr unsigned short encoded(T value) {
  if constexpr (std::is_same<T, typename Format::Native>::value) {
    return bit_cast<unsigned short>(value);
  } else if constexpr (std::is_enum<T>::value) {
    return encoded<Format, to>(static_cast<std::underlying_type_t<T>>(value));
  } else {
    // An integer that a float has to round is far beyond the largest half, so no care is needed there.
    constexpr bool is_plain = sizeof(T) < 4 || (std::is_integral<T>::value && std::is_same<typename Format::Native, _Float16>::value);
    using Source = std::conditional_t<is_plain, float, std::conditional_t<std::is_same<T, long double>::value, double, T>>;
    const float exact = faithful_float(static_cast<Source>(value));
    const unsigned short nearest = Format::encode(exact);
    if constexpr (to == Round::nearest) return nearest;
    return redirected<to>(nearest, (exact > Format::decode(nearest)) - (exact < Format::decode(nearest)));
  }
}

// torch's builds turn the conversions of half values off.
template <class Self, class Format, bool converts>
class Number16 {
  using Raw = typename Format::Raw;

 public:
  unsigned short __x;

  Number16() = default;
  ROCM_ENV_ANYWHERE constexpr Number16(const Raw& raw) : __x(Format::bits_of(raw)) {}
  template <class T, only_if<converts && is_number<T>> = 0>
  ROCM_ENV_ANYWHERE constexpr Number16(T value) : __x(encoded<Format>(value)) {}

  // Another class of number, unless it has its own way to become this one.
  template <class T, only_if<converts && std::is_class<T>::value && !std::is_base_of<Number16, T>::value> = 0,
            only_if<std::is_convertible<T, float>::value && !std::is_convertible<T, Self>::value> = 0>
  ROCM_ENV_ANYWHERE explicit Number16(const T& value) : __x(Format::encode(static_cast<float>(value))) {}

  ROCM_ENV_ANYWHERE constexpr operator Raw() const { return Raw{__x}; }
  ROCM_ENV_ANYWHERE operator Raw() const volatile { return Raw{__x}; }
  template <class T, only_if<converts && std::is_integral<T>::value> = 0>
  ROCM_ENV_ANYWHERE operator T() const {
    return to_integer<T>(Format::decode(__x));
  }

 protected:
  template <class T>
  static constexpr bool is_stored_as_it_is = std::is_same<T, Self>::value || std::is_same<T, Raw>::value;
};

template <class One>
ROCM_ENV_ANYWHERE constexpr One from_bits(unsigned short bits) {
  return bit_cast<One>(bits);
}

}  // namespace rocm_env

// A volatile value, such as one in shared memory, can be assigned to.
#define ROCM_ENV_NUMBER_MEMBERS(One)                                                       \
  using Number16::Number16;                                                                \
  One() = default;                                                                         \
  template <class T, rocm_env::only_if<is_stored_as_it_is<std::remove_cv_t<T>>> = 0>       \
  ROCM_ENV_ANYWHERE volatile One& operator=(const T& value) volatile {                     \
    if constexpr (std::is_same<std::remove_cv_t<T>, One>::value) __x = value.__x;          \
    else __x = value.x;                                                                    \
    return *this;                                                                          \
  }                                                                                        \
  template <class T, rocm_env::only_if<std::is_same<T, One##_raw>::value> = 0>             \
  ROCM_ENV_ANYWHERE One& operator=(const T& raw) { return *this = One(raw); }

// Code for HIP also makes a pair from a vector of the compiler's, and the other way round.
#define ROCM_ENV_PAIR_MEMBERS(One, Two, Vector)                                                        \
  One x, y;                                                                                            \
  Two() = default;                                                                                     \
  ROCM_ENV_ANYWHERE constexpr Two(const One& low, const One& high) : x(low), y(high) {}                \
  ROCM_ENV_ANYWHERE constexpr Two(const Two##_raw& raw) : x(One##_raw{raw.x}), y(One##_raw{raw.y}) {}  \
  ROCM_ENV_ANYWHERE constexpr operator Two##_raw() const { return {x.__x, y.__x}; }                    \
  template <class V, rocm_env::only_if<std::is_same<V, Vector>::value> = 0>                            \
  ROCM_ENV_ANYWHERE Two(V vector) : Two(rocm_env::bit_cast<Two>(vector)) {}                            \
  template <class V, rocm_env::only_if<std::is_same<V, Vector>::value> = 0>                            \
  ROCM_ENV_ANYWHERE operator V() const { return rocm_env::bit_cast<V>(*this); }
