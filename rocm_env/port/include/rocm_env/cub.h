// Stands in for every header of CUB. The porter renames the namespace.
#pragma once

#ifdef __HIPCC__
#include <hipcub/hipcub.hpp>

#include "cub/radix_sort.h"
#include "cub/warps.h"
#endif

// Projects ask for CUB's version to learn whether an algorithm exists. hipCUB has all of CUB 2.0's.
#ifndef CUB_VERSION
#define CUB_VERSION 200001
#endif

#ifndef CubDebugExit
#define CubDebugExit(call) \
  if (HipcubDebug(call)) std::exit(1)
#endif

// Only code that is written for CUDA uses these.
#ifndef CUB_LOG_WARP_THREADS
#define CUB_LOG_WARP_THREADS(arch) 5
#define CUB_WARP_THREADS(arch) 32
#define CUB_PTX_LOG_WARP_THREADS 5
#endif
