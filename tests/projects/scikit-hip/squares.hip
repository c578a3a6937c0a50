#include <Python.h>
#include <c10/hip/HIPStream.h>
#include <hip/hip_runtime.h>

__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }

static PyObject* square_four(PyObject*, PyObject* address) {
  square<<<1, 4, 0, c10::cuda::getCurrentCUDAStream()>>>(static_cast<float*>(PyLong_AsVoidPtr(address)));
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"square_four", square_four, METH_O, nullptr}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "squares", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_squares() { return PyModule_Create(&module); }
