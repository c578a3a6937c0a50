# Read after CMake's own rules for nvcc.

# The wrapper links relocatable device code as part of the ordinary link.
set(CMAKE_CUDA_COMPILER_HAS_DEVICE_LINK_PHASE FALSE)

# A library that the host compiler links needs HIP's run time as well.
set(CMAKE_CUDA_RUNTIME_LIBRARY_LINK_OPTIONS_STATIC amdhip64)
set(CMAKE_CUDA_RUNTIME_LIBRARY_LINK_OPTIONS_SHARED amdhip64)

set(CMAKE_CUDA_USE_RESPONSE_FILE_FOR_INCLUDES FALSE)
set(CMAKE_CUDA_USE_RESPONSE_FILE_FOR_LIBRARIES FALSE)
set(CMAKE_CUDA_USE_RESPONSE_FILE_FOR_OBJECTS FALSE)
