# Answers the old find_package(CUDA), by way of the CUDA language.

include("${CMAKE_CURRENT_LIST_DIR}/find_cudatoolkit.cmake")

set(CUDA_VERSION "${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
set(CUDA_VERSION_STRING "${CUDA_VERSION}")
set(CUDA_VERSION_MAJOR "${CUDAToolkit_VERSION_MAJOR}")
set(CUDA_VERSION_MINOR "${CUDAToolkit_VERSION_MINOR}")
set(CUDA_TOOLKIT_ROOT_DIR "${CUDAToolkit_TARGET_DIR}")
set(CUDA_NVCC_EXECUTABLE "${CUDAToolkit_NVCC_EXECUTABLE}")
set(CUDA_INCLUDE_DIRS "${CUDAToolkit_INCLUDE_DIRS}")
set(CUDA_TOOLKIT_INCLUDE "${CUDAToolkit_INCLUDE_DIRS}")
set(CUDA_LIBRARIES amdhip64)
set(CUDA_CUDART_LIBRARY amdhip64)
set(CUDA_CUBLAS_LIBRARIES cublas)
set(CUDA_cusparse_LIBRARY cusparse)
set(CUDA_curand_LIBRARY curand)

macro(cuda_add_library name)
  enable_language(CUDA)
  cmake_parse_arguments(cuda_library "" "" OPTIONS ${ARGN})
  add_library(${name} ${cuda_library_UNPARSED_ARGUMENTS})
  string(REPLACE ";" " " cuda_library_flags "${CUDA_NVCC_FLAGS};${cuda_library_OPTIONS}")
  string(APPEND CMAKE_CUDA_FLAGS " ${cuda_library_flags}")
endmacro()

macro(cuda_include_directories)
  include_directories(${ARGN})
endmacro()
