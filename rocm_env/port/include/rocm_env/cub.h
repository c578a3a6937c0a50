// Stands in for every header of CUB. The porter renames the namespace.
#pragma once

#ifdef __HIPCC__
#include <hipcub/hipcub.hpp>
#endif

// Projects ask for CUB's version to learn whether an algorithm exists. hipCUB has all of CUB 2.0's.
#ifndef CUB_VERSION
#define CUB_VERSION 200001
#endif

#ifndef CubDebugExit
#define CubDebugExit(call) \
  if (HipcubDebug(call)) std::exit(1)
#endif
