// What each PTX instruction computes. rocm_env/port/ptx/table.py names these functions.
//
// Each takes the whole mnemonic as its template argument, and then its operands in PTX's order.
// This is plain C++ for the GPU, with no other headers, so that it compiles in a moment.
#pragma once

#include "barriers.h"
#include "bits.h"
#include "comparisons.h"
#include "conversions.h"
#include "floats.h"
#include "integers.h"
#include "matrices.h"
#include "matrix_hardware.h"
#include "memory.h"
#include "resident_tiles.h"
#include "threads.h"
#include "video.h"
