// rocPRIM sorts up to a million keys by merging sorted blocks. Its merge compares wrongly when only some bits
// count: it shifts an integer by its width if the top bit is among them, and takes a float whole.
//
// This overload is preferred to rocPRIM's. In a version that has no such function, it is never called.
#pragma once

#include <iterator>
#include <rocprim/types.hpp>
#include <type_traits>

namespace rocm_env {

template <class Key, bool descending>
struct by_radix_bits {
  unsigned long long mask;

  // The key's bits, changed so that they order as unsigned numbers do. Both zeros of a float are one.
  __device__ static unsigned long long ordered(const Key& key) {
    constexpr unsigned long long sign = 1ull << (8 * sizeof(Key) - 1);
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &key, sizeof(Key));
    if (std::is_integral<Key>::value) return std::is_signed<Key>::value ? bits ^ sign : bits;
    return bits > sign ? ~bits : bits | sign;
  }

  __device__ bool operator()(const Key& a, const Key& b) const {
    const unsigned long long left = ordered(a) & mask, right = ordered(b) & mask;
    return descending ? right < left : left < right;
  }
};

template <class Key>
constexpr bool is_plain_radix_key = sizeof(Key) <= 8 && (std::is_arithmetic<Key>::value || rocprim::is_floating_point<Key>::value);

}  // namespace rocm_env

BEGIN_ROCPRIM_NAMESPACE

namespace detail {
template <class... Never>
void merge_sort_block_merge(std::tuple<Never...>);  // makes the name one of a template, whatever the version
}

template <class Config, bool descending, class Keys, class Values, class Offset>
__attribute__((enable_if(true, "")))
auto invoke_merge_sort_block_merge(void* scratch, size_t& scratch_bytes, Keys keys, Values values, const Offset size,
                                   unsigned sorted_run, identity_decomposer, unsigned first_bit, unsigned bits,
                                   const hipStream_t stream, bool is_debugging,
                                   typename std::iterator_traits<Keys>::value_type* spare_keys,
                                   typename std::iterator_traits<Values>::value_type* spare_values, const bool has_spares)
    -> std::enable_if_t<rocm_env::is_plain_radix_key<typename std::iterator_traits<Keys>::value_type>, hipError_t> {
  using Order = rocm_env::by_radix_bits<typename std::iterator_traits<Keys>::value_type, descending>;
  const Order order{bits ? ~0ull >> (64 - bits) << first_bit : 0};
  return detail::merge_sort_block_merge<Config>(scratch, scratch_bytes, keys, values, size, sorted_run, order, stream,
                                                is_debugging, spare_keys, spare_values, has_spares);
}

END_ROCPRIM_NAMESPACE
