"""Packages of projects that compile their kernels as they run."""

import json
import shutil
from pathlib import Path

import pytest
from commands import PROJECTS, replace_in, rocm_env
from sdk_layouts import write

from rocm_env.audit.archives import members
from rocm_env.project.loads.calls import describe
from rocm_env.project.loads.finding import loading_files, loads_at_import

LAZY = """
import torch
from pathlib import Path
from torch.utils import cpp_extension

CAPABILITY = torch.cuda.get_device_capability()

def shift(x, step):
    source = Path(__file__).with_name("shift.cu").read_text().replace("PyInit_shift", f"PyInit_shift{step}")
    (beside := Path(__file__).with_name("build")).mkdir(exist_ok=True)
    module = cpp_extension.load_inline(
        f"shift{step}", [], source, extra_cuda_cflags=[f"-DSTEP={step}"], no_implicit_headers=True,
        extra_include_paths=[str(Path(__file__).parent)], extra_cflags=["-g"], build_directory=str(beside),
    )
    module.shift(x.data_ptr())
    return x
"""
TESTS = """
import pytest, torch
from ops.shift import shift

def test_captured():
    assert shift(torch.arange(64.0, device="cuda"), 3)[31] == 2

def test_not_captured():
    with pytest.raises(RuntimeError, match="(?s)does not hold shift4.*--warm-up"):
        shift(torch.arange(64.0, device="cuda"), 4)
"""
SETUP = """from setuptools import setup
setup(name="lazy", version="1", packages=["ops"], package_data={"ops": ["*.cu", "*.h"]})"""
WARM_UP = "python -c \"import torch; from ops.shift import shift; shift(torch.ones(64, device='cuda'), 3)\""
TVM_FFI = '''
import tvm_ffi.cpp

module = tvm_ffi.cpp.load_inline("squares", functions=["squares"], cuda_sources="""
#include <cuda_runtime.h>
__global__ void square(int* x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }
void squares(tvm::ffi::TensorView out) {
  int* x;
  (void)cudaMalloc(&x, 16);
  square<<<1, 4>>>(x);
  (void)cudaMemcpy(out.data_ptr(), x, 16, cudaMemcpyDeviceToHost);
}""")
'''
TVM_FFI_TEST = """
import numpy
from squares import module

def test_squares():
    module.squares(out := numpy.zeros(4, dtype="int32"))
    assert out.tolist() == [0, 1, 4, 9]
"""


def build(project, *options, status=0):
    done = rocm_env(
        "build", project, "--gfx", "gfx942", "--json", *options, cwd=project.parent, status=status
    )
    return json.loads(done.stdout)["cells"][0]


@pytest.fixture
def lazy(tmp_path):
    """An installable project that compiles when it is first used."""
    shutil.copytree(PROJECTS / "paper/ops", tmp_path / "lazy/ops")
    for name, text in {"setup.py": SETUP, "ops/shift.py": LAZY, "tests/test_shift.py": TESTS}.items():
        write(tmp_path / "lazy" / name, text)
    return tmp_path / "lazy"


def test_a_command_is_the_warm_up(lazy):
    cell = build(lazy, "--warm-up", WARM_UP)
    assert (cell["tests"]["passed"], cell["tests"]["kernels_launched"]) == (2, 1)
    shipped = {Path(name).name: copy.read_bytes() for name, copy in members(Path(cell["package"]))}
    assert shipped["shift.cu"] == (lazy / "ops/shift.cu").read_bytes()
    assert b"(8, 0)" in shipped["shift.py"] and "build.ninja" not in shipped


@pytest.mark.slow
def test_a_default_warm_up_that_compiles_nothing_says_what_to_do(lazy):
    error = build(lazy, status=4)["error"]
    assert "(importing ops/shift.py) compiled none" in error["message"] and "--warm-up" in error["remedy"]


@pytest.mark.slow
def test_an_error_that_the_warm_up_swallows_fails_the_build(lazy):
    replace_in(lazy / "ops/lanes.h", "0xffffffff", "nonsense")
    assert "nonsense" in build(lazy, "--warm-up", f"{WARM_UP} || true", status=4)["error"]["message"]


@pytest.mark.slow
def test_tvm_ffis_load_inline(tmp_path):
    write(tmp_path / "squares/squares.py", TVM_FFI)
    write(tmp_path / "squares/tests/test_squares.py", TVM_FFI_TEST)
    cells = json.loads(rocm_env("build", "./squares", "--gfx", "gfx942", "--json", cwd=tmp_path).stdout)[
        "cells"
    ]
    assert (cells[-1]["tests"]["passed"], cells[-1]["tests"]["kernels_launched"]) == (1, 1)


@pytest.mark.parametrize(
    ("text", "calls", "at_import"),
    [
        ("from torch.utils.cpp_extension import load as _load\nm = _load('a', [])", True, True),
        ("import torch.utils.cpp_extension as e\ndef f():\n  return e.load_inline('a')\nm = f()", True, True),
        ("import torch.utils.cpp_extension\ndef f():\n  torch.utils.cpp_extension.load('a')", True, False),
        ("from tvm_ffi import cpp\nif __name__ == '__main__':\n  cpp.load('a')", True, False),
        ("from torch.utils.cpp_extension import CUDA_HOME\nfrom json import load\nload(f)", False, False),
    ],
)
def test_calls_are_found_without_running_anything(tmp_path, text, calls, at_import):
    write(tmp_path / "ops.py", text)
    write(tmp_path / "tests/helper.py", text)
    assert (loading_files(tmp_path), loads_at_import(tmp_path / "ops.py")) == (["ops.py"] * calls, at_import)


def test_a_call_is_known_by_what_decides_its_result(tmp_path):
    def described(place, header="1", flags=("-O3",), forced="", **others):
        root = tmp_path / place
        write(root / "k.cu", "#include <deep.h>")
        write(root / "include/deep.h", '#include "deeper.h"')
        write(root / "include/deeper.h", header)
        write(root / "forced.h", forced)
        flags = [*flags, f"-I{root}/include", "-include", str(root / "forced.h")]
        return describe(
            "torch", {"name": "k", "sources": [root / "k.cu"], "extra_cuda_cflags": flags, **others}
        )

    first = described("here")
    assert (
        described("some where", flags=["-gencode arch=compute_80,code=sm_80", "-O3"], verbose=True) == first
    )
    changes = [{"header": "2"}, {"flags": ["-O2"]}, {"forced": "2"}, {"is_python_module": False}]
    assert all(described("here", **change) != first for change in changes)
