"""The package that answers a repository's own questions about the GPU, in a Python without rocm-env."""

import subprocess
import sys
import zipfile

import pytest
from sdk_layouts import make_venv, write

from rocm_env.environments.generated import write_generated

TORCH = """import types
cuda = types.SimpleNamespace(
    get_device_capability=lambda: (9, 4),
    get_device_properties=lambda: types.SimpleNamespace(major=9, minor=4, warp_size=64),
    get_arch_list=lambda: ["gfx942"],
)
"""
ASK = (
    "import torch\nprint(torch.cuda.get_device_capability(), torch.cuda.get_device_properties().warp_size)\n"
)
REPLACE_CUDA = """from _rocm_env_cuda_answers.core.after_import import around_import

def replace(torch, execute):
    execute(torch)
    torch.cuda.get_device_capability = lambda: (11, 0)

around_import(["torch"], replace)
"""


@pytest.mark.parametrize(("hook", "real"), [("", "(9, 4) 64"), (REPLACE_CUDA, "(11, 0) 64")])
def test_the_repository_gets_cudas_answers_and_a_library_the_real_ones(tmp_path, hook, real):
    site = make_venv(sys.executable, tmp_path / "venv")
    with zipfile.ZipFile(write_generated("rocm-env:rocm-env-cuda-answers", tmp_path)) as wheel:
        wheel.extractall(site)
    write(site / "torch.py", TORCH)
    write(site / "sitecustomize.py", hook)
    write(site / "library.py", ASK)
    write(tmp_path / "train.py", ASK + "import library\n")
    output = subprocess.check_output([tmp_path / "venv/bin/python", tmp_path / "train.py"], text=True)
    assert output.splitlines() == ["(8, 0) 32", real]
