// The common part of libcu++. clang lets device code call what is constexpr in std; the rest is supplied here.
#pragma once

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <ratio>

#include "array.h"
#include "atomic.h"
#include "bit.h"
#include "complex.h"
#include "functional.h"
#include "limits.h"
#include "numeric.h"
#include "optional.h"
#include "semaphore.h"
#include "span.h"
#include "tuple.h"
