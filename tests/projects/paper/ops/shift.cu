#include <Python.h>
#include <cuda_runtime.h>

#include "lanes.h"

__global__ void shift_kernel(float* x) {
  x[threadIdx.x] = __shfl_sync(ALL_LANES, x[threadIdx.x], threadIdx.x + STEP);
}

static PyObject* shift(PyObject*, PyObject* address) {
  shift_kernel<<<1, 64>>>(static_cast<float*>(PyLong_AsVoidPtr(address)));
  return PyLong_FromLong(cudaDeviceSynchronize());
}

static PyMethodDef methods[] = {{"shift", shift, METH_O, nullptr}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "shift", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_shift() {
  return PyModule_Create(&module);
}
