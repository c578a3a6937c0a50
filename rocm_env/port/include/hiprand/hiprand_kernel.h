// Found ahead of the SDK's header of this name, as torch's headers and ROCm branches include it by that.
#pragma once

#include_next <hiprand/hiprand_kernel.h>

#include <rocm_env/curand/distributions.h>
