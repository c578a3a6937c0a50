// Found ahead of the SDK's header of this name. In a plain C++ file, CUDA's Thrust still has the GPU as its device.
// rocThrust would take the CPU, and so copy and free another file's device_vector as if it were host memory.
#pragma once

#ifndef __HIP__
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_HIP
#endif

// rocPRIM names this in a device function, which a C++ file sees and never calls.
unsigned __builtin_amdgcn_wavefrontsize();
#endif

#include_next <thrust/detail/config/device_system.h>
