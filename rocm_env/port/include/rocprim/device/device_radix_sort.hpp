// Found ahead of the SDK's header of this name, as the overload below must be declared before rocPRIM's calls of it.
//
// rocPRIM does not sort floats by some of their bits: it returns an error, which CUDA code seldom looks at.
// Its method for large arrays can, so this overload of its entry point sends such sorts there.
#pragma once

#ifndef __HIP__
#include_next <rocprim/device/device_radix_sort.hpp>
#else
#include <iterator>
#include <rocprim/type_traits.hpp>
#include <rocprim/types.hpp>

#define ROCM_ENV_FLOAT_RADIX_SORT                                                                                     \
  template <class Config, bool descending, class Keys, class SortedKeys, class Values, class SortedValues, class Size, \
            class... Rest>                                                                                            \
  __attribute__((enable_if(true, "")))                                                                                \
  std::enable_if_t<is_floating_point<typename std::iterator_traits<Keys>::value_type>::value, hipError_t>             \
  radix_sort_impl(void* scratch, size_t& scratch_bytes, Keys keys,                                                    \
                  typename std::iterator_traits<Keys>::value_type* spare_keys, SortedKeys sorted_keys, Values values, \
                  typename std::iterator_traits<Values>::value_type* spare_values, SortedValues sorted_values,        \
                  Size size, bool& is_in_output, identity_decomposer whole, unsigned& first_bit, unsigned& end_bit,   \
                  Rest... rest)

BEGIN_ROCPRIM_NAMESPACE
namespace detail {
ROCM_ENV_FLOAT_RADIX_SORT;
}
END_ROCPRIM_NAMESPACE

#include_next <rocprim/device/device_radix_sort.hpp>

#include <rocm_env/cub/radix_sort.h>

BEGIN_ROCPRIM_NAMESPACE
namespace detail {
ROCM_ENV_FLOAT_RADIX_SORT {
  // The bit numbers are passed as temporaries, which only rocPRIM's own overload takes.
  if (size == 0 || (first_bit == 0 && end_bit == 8 * sizeof(*spare_keys)))
    return radix_sort_impl<Config, descending>(scratch, scratch_bytes, keys, spare_keys, sorted_keys, values, spare_values,
                                               sorted_values, size, is_in_output, whole, 0u,
                                               unsigned(8 * sizeof(*spare_keys)), rest...);
  return radix_sort_onesweep_impl<typename Config::onesweep_config, descending>(
      scratch, scratch_bytes, keys, spare_keys, sorted_keys, values, spare_values, sorted_values, size, is_in_output, whole,
      first_bit, end_bit, rest...);
}
}  // namespace detail
END_ROCPRIM_NAMESPACE

#undef ROCM_ENV_FLOAT_RADIX_SORT
#endif
