"""Venvs of the distribution's Python, which keeps pyconfig.h elsewhere than conda's, or has no headers."""

import subprocess
import sys

import pytest
from commands import rocm_env
from sdk_layouts import SYSTEM_PYTHON, make_venv, write

MODULE = """
#include <Python.h>
#include <cuda_runtime.h>
__global__ void answer(long* x) { *x = 42; }
static PyObject* ask(PyObject*, PyObject*) {
  long* x;
  (void)cudaMallocManaged(&x, sizeof(long));
  answer<<<1, 1>>>(x);
  (void)cudaDeviceSynchronize();
  return PyLong_FromLong(*x);
}
static PyMethodDef methods[] = {{"ask", ask, METH_NOARGS, nullptr}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "asking", nullptr, -1, methods};
PyMODINIT_FUNC PyInit_asking() { return PyModule_Create(&module); }
"""
LOAD_INLINE = """
import torch
from torch.utils.cpp_extension import load_inline
kernel = '''
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
void run(torch::Tensor x) { twice<<<1, x.numel()>>>(x.data_ptr<float>()); }'''
x = torch.arange(3.0, device="cuda")
load_inline("twice", "void run(torch::Tensor);", kernel, functions=["run"]).run(x)
print(x.tolist())
"""

pytestmark = pytest.mark.skipif(not SYSTEM_PYTHON.exists(), reason="this machine has no Python of its own")


def run_in(venv, *command, **variables):
    options = ["--gfx", "gfx1100", "--runner", "simulator", "--torch-from", venv]
    return rocm_env("run", *options, "--", *command, cwd=venv.parent, env=variables)


@pytest.mark.parametrize("has_headers", [pytest.param(True, marks=pytest.mark.slow), False])
def test_python_h_compiles(tmp_path, toolbox, has_headers):
    site = make_venv(SYSTEM_PYTHON, tmp_path / "venv")
    if not has_headers:  # as without python3-dev, where sysconfig names a folder that is not there
        write(site / "no_headers.pth", "import sysconfig; sysconfig.get_path = lambda _: '/nonexistent'\n")
    (tmp_path / "asking.cu").write_text(MODULE)
    script = "nvcc -shared -Xcompiler -fPIC asking.cu -o asking.so && "
    done = run_in(tmp_path / "venv", "sh", "-c", script + "python -c 'import asking; print(asking.ask())'")
    assert done.stdout == "42\n" and (has_headers or "has no Python.h" in done.stderr)


@pytest.mark.slow
def test_load_inline_with_only_pips_torch_and_ninja(tmp_path):
    make_venv(SYSTEM_PYTHON, venv := tmp_path / "venv")
    install = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "-q", "--no-compile"]
    subprocess.run([*install, "torch==2.13.*", "ninja"], check=True)
    done = run_in(venv, "python", "-c", LOAD_INLINE, TORCH_EXTENSIONS_DIR=str(tmp_path / "built"))
    assert done.stdout.splitlines()[-1] == "[0.0, 2.0, 4.0]"
