// Stands in for torch's header. The module is empty, and ctypes calls its one function through `bound`.
#pragma once
#include <ATen/ATen.h>

#pragma comment(lib, "python312.lib")

extern "C" {
__declspec(dllimport) void* PyModule_Create2(void* definition, int api_version);
__declspec(dllexport) void (*bound)(at::Tensor, float);
}

struct Module {
  void def(const char*, void (*function)(at::Tensor, float)) { bound = function; }
};

#define PYBIND11_MODULE(name, variable) STAND_IN_MODULE(name, variable)
#define STAND_IN_MODULE(name, variable)                                                  \
  static void fill(Module variable);                                                     \
  extern "C" __declspec(dllexport) void* PyInit_##name() {                               \
    static const void* definition[13] = {(void*)1, 0, 0, 0, 0, #name, 0, (void*)-1};     \
    fill({});                                                                            \
    return PyModule_Create2(definition, 1013);                                           \
  }                                                                                      \
  static void fill(Module variable)
