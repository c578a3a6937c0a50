// Found ahead of the SDK's header of this name, which Thrust includes, and which would pass by our radix sort.
#pragma once

#ifdef __HIP__
#include <rocprim/device/device_radix_sort.hpp>
#endif

#include_next <rocprim/rocprim.hpp>
