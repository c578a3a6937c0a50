cmake_minimum_required(VERSION 3.21)
project(squares LANGUAGES CXX HIP)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Torch REQUIRED)

python_add_library(squares MODULE squares.hip)
target_link_libraries(squares PRIVATE ${TORCH_LIBRARIES})
install(TARGETS squares DESTINATION .)
