"""The default SDK by itself, as a stock build uses it."""

import subprocess
from pathlib import Path

import pytest
from installations import debian_files

from rocm_env.binary.elf import Elf
from rocm_env.binary.kernels import kernels_in
from rocm_env.sdk.libraries import lacking_library

CALLS = """
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>
#include <hipfft/hipfft.h>
#include <hiprand/hiprand.h>
#include <hipsolver/hipsolver.h>
#include <rccl/rccl.h>
#include <roctracer/roctx.h>
__global__ void fill(float* values) { values[threadIdx.x] = 1; }
void call(int* number, hipfftHandle* plan, hipsolverHandle_t* solver) {
  fill<<<1, 1>>>(nullptr);
  hiprtcVersion(number, number);
  hipfftCreate(plan);
  hiprandGetVersion(number);
  hipsolverDnCreate(solver);
  ncclGetVersion(number);
  roctxRangePush("call");
}
"""
SONAMES = {"hiprtc": 7, "hipfft": 0, "hiprand": 1, "hipsolver": 1, "rccl": 1, "roctx64": 4}


def test_hipcc_builds_a_library_that_calls_each_of_the_libraries(default_sdk, tmp_path):
    (tmp_path / "calls.cu").write_text(CALLS)
    flags = ["--offload-arch=gfx942", "-shared", "-fPIC", "-Wl,-z,defs", *(f"-l{name}" for name in SONAMES)]
    command = [default_sdk.root / "bin/hipcc", "calls.cu", *flags, "-o", "calls.so"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert kernels_in([tmp_path / "calls.so"]) == {"gfx942": {"_Z4fillPf"}}
    names = Elf((tmp_path / "calls.so").read_bytes()).section(".dynstr").decode().split("\0")
    assert {f"lib{name}.so.{major}" for name, major in SONAMES.items()} <= set(names)


def test_the_table_of_libraries_tells_the_truth_about_it(default_sdk):
    have = ["hipfft/hipfft.h", "rccl/rccl.h", "roctracer/roctx.h", "hip/hiprtc.h", "hiprand/hiprand_kernel.h"]
    lacks = {"miopen/miopen.h": "MIOpen", "rocwmma/rocwmma.hpp": "rocWMMA", "rocfft/rocfft.h": "rocFFT"}
    for header in (*have, *lacks):
        assert (default_sdk.include_dir / header).exists() == (header in have)
        assert lacking_library(header) == lacking_library(header, default_sdk) == lacks.get(header, "")
    assert lacking_library("vector") == lacking_library("my/own.h", default_sdk) == ""


def functions(library):
    return {s.name for s in Elf(library.read_bytes()).dynamic_symbols() if s.defined and s.is_function}


@pytest.mark.slow
def test_stubs_made_from_headers_have_all_of_the_real_libraries_functions(default_sdk, tmp_path):
    real = debian_files(tmp_path, "libhipfft0", "libhiprtc7", "libhiprand1", "libhipsolver1")
    libraries = [path for path in real.glob("usr/lib/*/lib*.so.*") if not path.is_symlink()]
    assert len(libraries) == 4
    for library in libraries:
        stub = Path(default_sdk.root, "lib", Elf(library.read_bytes()).soname)
        assert {name for name in functions(library) if not name.startswith("_")} <= functions(stub)
