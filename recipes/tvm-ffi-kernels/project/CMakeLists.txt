cmake_minimum_required(VERSION 3.24)
project(tvm_ffi_kernels LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(tvm_ffi CONFIG REQUIRED)

add_library(kernels MODULE kernels.cu)
target_compile_options(kernels PRIVATE --expt-relaxed-constexpr -lineinfo)
target_link_libraries(kernels PRIVATE tvm_ffi::shared CUDA::cudart)
install(TARGETS kernels DESTINATION .)
