# CMake reads this under `rocm-env run`, since it takes few of the HIP language's settings from variables.

include("${CMAKE_CURRENT_LIST_DIR}/../project/cmake/toolchain.cmake")

string(REPLACE " " ";" rocm_env_archs "$ENV{PYTORCH_ROCM_ARCH}")
foreach(variable CMAKE_HIP_ARCHITECTURES GPU_TARGETS)
  set(${variable} "${rocm_env_archs}" CACHE STRING "AMD GPU targets")
endforeach()
unset(rocm_env_archs)

set(CMAKE_HIP_PLATFORM amd CACHE STRING "HIP platform")
set(CMAKE_HIP_COMPILER_ROCM_ROOT "$ENV{ROCM_ENV_SDK_ROOT}")
list(PREPEND CMAKE_PREFIX_PATH "$ENV{ROCM_ENV_SDK_ROOT}")

if(NOT "$ENV{ROCM_ENV_USER_TOOLCHAIN}" STREQUAL "")
  include("$ENV{ROCM_ENV_USER_TOOLCHAIN}")
endif()
