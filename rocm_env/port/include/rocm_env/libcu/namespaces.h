// cuda:: and cuda::std. A name is looked for in the SDK's libhipcxx, if that was included, then in ours, then in std.
#pragma once

#include <cstddef>
#include <type_traits>

#ifdef __HIP__
#define ROCM_ENV_LIBCU __attribute__((host, device))
#else
#define ROCM_ENV_LIBCU
#endif

namespace rocm_env::libcu_std {
using namespace ::std;
}

namespace rocm_env::libcu {
enum thread_scope { thread_scope_system = 0, thread_scope_device = 1, thread_scope_block = 2, thread_scope_thread = 10 };

template <thread_scope Scope>
constexpr int memory_scope = Scope == thread_scope_system   ? __MEMORY_SCOPE_SYSTEM
                             : Scope == thread_scope_device ? __MEMORY_SCOPE_DEVICE
                                                            : __MEMORY_SCOPE_WRKGRP;
}  // namespace rocm_env::libcu

namespace cuda {
using namespace ::rocm_env::libcu;
namespace std {
using namespace ::rocm_env::libcu_std;
}
}  // namespace cuda
