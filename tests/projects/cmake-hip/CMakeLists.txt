cmake_minimum_required(VERSION 3.21)
project(squares LANGUAGES CXX HIP)
find_package(hip REQUIRED)

add_executable(squares main.cpp squares.hip)
target_link_libraries(squares PRIVATE hip::host)
