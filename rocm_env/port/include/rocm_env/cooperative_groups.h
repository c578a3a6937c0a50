// Stands in for all of CUDA's cooperative groups headers, and for HIP's, whose groups follow the hardware's wave.
#pragma once

namespace cooperative_groups {}

#ifdef __HIPCC__
#include "groups/algorithms.h"
#include "groups/blocks.h"
#include "groups/tiles.h"
#include "groups/warps.h"
#endif
