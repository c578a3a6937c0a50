import json
import os
import shutil
import subprocess
import sys

import pytest
from commands import rocm_env
from machines import add_gpus, add_program
from sdk_layouts import empty_parts, lay_out, make_venv, write

from rocm_env.compiler.toolchain import host_flags
from rocm_env.doctor import examine
from rocm_env.sdk.pythons import inspect_python

EXTENSION = """#include <hip/hip_runtime.h>
namespace c10::cuda { void device_count(); }
__global__ void kernel() {}
void launch() { c10::cuda::device_count(); kernel<<<1, 1>>>(); }
"""


class Machine:
    def __init__(self, root):
        self.root, self.site = root, make_venv(sys.executable, root / "venv")
        self.environ = {"ROCM_ENV_SYSTEM_ROOT": str(root), "PATH": os.devnull}

    def add_torch(self, version="2.13.0+rocm7.2", hip="7.2.1", rocm="7.2.0"):
        write(self.site / "torch/version.py", f"__version__ = {version!r}\nhip = {hip!r}\nrocm = {rocm!r}\n")

    def check(self, name, **variables):
        results = examine(inspect_python(self.root / "venv"), environ=self.environ | variables)
        assert all(result.remedy for result in results if result.status in ("warning", "failed"))
        (result,) = [result for result in results if result.name == name]
        return result


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCM_ENV_CACHE", str(tmp_path / "cache"))
    return Machine(tmp_path)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory, default_sdk, toolbox):
    """An extension for gfx1100, and a libc10_hip.so of each hipify generation."""
    folder = tmp_path_factory.mktemp("libraries")
    clang = [default_sdk.clang, *host_flags(default_sdk, toolbox), "-fPIC", "-shared"]
    for namespace in ("hip", "cuda"):
        text = f"namespace c10::{namespace} {{ void device_count() {{}} }}"
        command = [*clang, "-xc++", "-", "-Wl,-soname,libc10_hip.so", "-o", folder / f"{namespace}.so"]
        subprocess.run(command, input=text, text=True, check=True)
    (folder / "ops.hip").write_text(EXTENSION)
    hip = [f"--rocm-path={default_sdk.root}", "--offload-arch=gfx1100", "-no-hip-rt", "--hip-link"]
    hip.append("--no-offload-new-driver")
    inputs = [folder / "ops.hip", folder / "cuda.so", f"-L{default_sdk.root}/lib", "-lamdhip64"]
    subprocess.run([*clang, *hip, *inputs, "-o", folder / "ops.so"], check=True)
    return folder


def test_trial_compile(machine, default_sdk):
    assert machine.check("compile").status == "skipped"
    assert machine.check("compile", ROCM_HOME=str(default_sdk.root)).status == "ok"
    add_gpus(machine.root, (190909, 64))
    result = machine.check("compile", ROCM_HOME=str(default_sdk.root))
    assert result.status == "failed" and "newer ROCm" in result.remedy


def test_sdk_that_lacks_headers(machine):
    root = lay_out(machine.root / "opt/rocm", empty_parts(machine.root / "parts"))
    assert machine.check("sdk").status == "ok"
    (root / "include/hipblaslt/hipblaslt.h").unlink()
    assert "hipblaslt" in machine.check("sdk").message


def test_gpus(machine):
    assert machine.check("gpus").status == "warning"
    add_gpus(machine.root, (100306, 4), (110000, 192))
    assert machine.check("gpus").remedy == "export ROCR_VISIBLE_DEVICES=1"
    assert machine.check("gpus", ROCR_VISIBLE_DEVICES="1").status == "ok"
    assert machine.check("gpus", HIP_VISIBLE_DEVICES="5").status == "failed"


def test_access(machine, monkeypatch):
    add_gpus(machine.root, (110000, 192))
    assert "--device /dev/kfd" in machine.check("access").remedy
    for name in ("kfd", "dri/renderD128"):
        add_program(machine.root / "dev" / name, "")
    assert machine.check("access").status == "ok"
    allowed = os.access  # root may open any file, so the refusal has to be put in
    monkeypatch.setattr(
        os, "access", lambda path, mode: allowed(path, mode) and not str(path).endswith("kfd")
    )
    assert "usermod" in machine.check("access").remedy


@pytest.mark.parametrize(
    ("value", "status"), [("", "ok"), ("10.3.0", "warning"), ("11.0.0", "failed"), ("gfx1030", "failed")]
)
def test_override(machine, value, status):
    add_gpus(machine.root, (100301, 80))
    assert machine.check("override", HSA_OVERRIDE_GFX_VERSION=value).status == status


@pytest.mark.parametrize(
    ("hip", "rocm", "status"),
    [
        ("7.2.1", "7.2.0", "ok"),
        ("7.17.0", "10.2.0", "warning"),
        ("6.4.1", "6.4.1", "failed"),
        (None, None, "warning"),
    ],
)
def test_torch_against_the_sdk(machine, hip, rocm, status):
    lay_out(machine.root / "opt/rocm", empty_parts(machine.root / "parts"))
    machine.add_torch("2.13.0", hip, rocm)
    assert machine.check("torch").status == status


@pytest.mark.parametrize(("generation", "status"), [("cuda", "ok"), ("hip", "failed")])
def test_extensions_against_torch(machine, libraries, default_sdk, generation, status):
    machine.add_torch()
    (machine.site / "torch/lib").mkdir()
    shutil.copy(default_sdk.hip_library, machine.site / "torch/lib/libamdhip64.so")
    shutil.copy(libraries / f"{generation}.so", machine.site / "torch/lib/libc10_hip.so")
    shutil.copy(libraries / "ops.so", machine.site)
    assert machine.check("extensions").status == status


def test_conda_packages_for_another_torch(machine):
    machine.add_torch()
    write(machine.root / "venv/conda-meta/rocm-torch-abi-2.12-rocm72_external_0.json", "{}")
    assert machine.check("extensions").status == "failed"


@pytest.mark.parametrize(("gpu", "status"), [(110000, "ok"), (90402, "failed")])
def test_extensions_against_the_gpu(machine, libraries, gpu, status):
    add_gpus(machine.root, (gpu, 192))
    shutil.copy(libraries / "ops.so", machine.site)
    assert machine.check("targets").status == status


def test_two_run_times(machine):
    write(machine.site / "torch/lib/libamdhip64.so", "")
    write(machine.root / "opt/rocm/lib/libamdhip64.so.7", "")
    assert machine.check("run times").status == "ok"
    assert machine.check("run times", LD_LIBRARY_PATH=f"{machine.root}/opt/rocm/lib").status == "failed"
    write(machine.site / "ops.libs/libamdhip64-0a1b2c3d.so.7", "")
    assert machine.check("run times").status == "failed"


def test_command(machine):
    report = json.loads(rocm_env("doctor", "--json", env=machine.environ).stdout)
    assert report["passed"] and {"sdk", "gpus", "run times"} <= {check["name"] for check in report["checks"]}
    rocm_env("doctor", env=machine.environ | {"ROCM_HOME": str(machine.root)}, status=3)
    rocm_env("doctor", env=machine.environ | {"HSA_OVERRIDE_GFX_VERSION": "x"}, status=1)
