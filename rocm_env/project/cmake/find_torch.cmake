# Answers find_package(Torch) for a ROCm torch. torch's own file describes a CPU torch, or else searches
# for all of ROCm's libraries, few of which an extension needs.

include("${CMAKE_CURRENT_LIST_DIR}/find_cuda.cmake")

set(TORCH_FOUND TRUE)
set(Torch_VERSION "$ENV{ROCM_ENV_TORCH_VERSION}")
set(TORCH_INSTALL_PREFIX "$ENV{ROCM_ENV_TORCH_ROOT}")
set(TORCH_INCLUDE_DIRS "$ENV{ROCM_ENV_TORCH_INCLUDES}")
set(TORCH_CXX_FLAGS "")
set(TORCH_LIBRARY torch)
set(TORCH_LIBRARIES torch)
set(C10_LIBRARY c10)
set(C10_CUDA_LIBRARY c10_hip)

foreach(library c10 c10_hip torch_cpu torch_hip torch)
  if(NOT TARGET ${library})
    # By name, so that CMake records no path to a link stub.
    add_library(${library} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(${library} INTERFACE "-l${library}")
    target_include_directories(${library} INTERFACE ${TORCH_INCLUDE_DIRS})
    target_compile_definitions(${library} INTERFACE USE_ROCM=1 __HIP_PLATFORM_AMD__=1 HIPBLAS_V2)
    target_compile_features(${library} INTERFACE cxx_std_20)
  endif()
endforeach()
set_property(TARGET torch PROPERTY INTERFACE_LINK_LIBRARIES -ltorch torch_cpu c10 torch_hip c10_hip amdhip64)
