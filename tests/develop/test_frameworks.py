"""torch's and tvm-ffi's own ways to build under `rocm-env run`. Each precompiles headers or downloads."""

import shutil

import pytest
from commands import CASES, rocm_env, snapshot

SIMULATED = ("run", "--gfx", "gfx942", "--runner", "simulator", "--")
KERNEL = """
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

__global__ void swap_neighbours(float* x) { x[threadIdx.x] = __shfl_xor_sync(0xffffffff, x[threadIdx.x], 1); }

void swap(torch::Tensor x) {
  c10::cuda::CUDAGuard guard(x.device());
  swap_neighbours<<<1, x.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
"""
CHECK = """
x = torch.arange(64.0, device="cuda")
module.swap(x)
assert x.tolist() == [n ^ 1 for n in range(64)], x
"""
TVM_FFI = '''
import numpy, tvm_ffi.cpp

module = tvm_ffi.cpp.load_inline("squares", functions=["squares"], cuda_sources="""
#include <cuda_runtime.h>
__global__ void square(int* x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }
void squares(tvm::ffi::TensorView out) {
  int* x;
  (void)cudaMalloc(&x, 16);
  square<<<1, 4>>>(x);
  (void)cudaMemcpy(out.data_ptr(), x, 16, cudaMemcpyDeviceToHost);
}""")
out = numpy.zeros(4, dtype="int32")
module.squares(out)
assert out.tolist() == [0, 1, 4, 9], out
'''


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path / "torch"))
    monkeypatch.setenv("TVM_FFI_CACHE_DIR", str(tmp_path / "tvm-ffi"))
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def test_torch_load_inline(project):
    script = "import torch\nfrom torch.utils.cpp_extension import load_inline\n"
    script += f"module = load_inline('swaps', 'void swap(torch::Tensor);', {KERNEL!r}, functions=['swap'])"
    rocm_env(*SIMULATED, "python", "-c", script + CHECK, cwd=project)


@pytest.mark.slow
def test_torch_load(project):
    binding = 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("swap", &swap); }'
    (project / "swap.cu").write_text(f"#include <torch/extension.h>\n{KERNEL}\n{binding}\n")
    before = snapshot(project)
    script = "import torch\nfrom torch.utils.cpp_extension import load\nmodule = load('swaps', ['swap.cu'])"
    rocm_env(*SIMULATED, "python", "-c", script + CHECK, cwd=project)
    assert snapshot(project) == before


@pytest.mark.slow
@pytest.mark.parametrize("case", ["nvcc-setup", "include-root"])
def test_editable_torch_extension(project, case):
    shutil.copytree(CASES / case, project, dirs_exist_ok=True)
    before = snapshot(project)
    rocm_env(*SIMULATED, "pip", "install", "-e", ".", "--no-build-isolation", cwd=project)
    summary = rocm_env(*SIMULATED, "pytest", "-p", "no:cacheprovider", cwd=project).stdout.splitlines()[-1]
    assert "passed" in summary and "skipped" not in summary
    assert snapshot(project) == before


@pytest.mark.slow
def test_tvm_ffi_load_inline(project):
    rocm_env(*SIMULATED, "pip", "install", "--no-deps", "apache-tvm-ffi==0.1.16", cwd=project)
    rocm_env(*SIMULATED, "python", "-c", TVM_FFI, cwd=project, env={"TVM_FFI_DISABLE_TORCH_C_DLPACK": "1"})
