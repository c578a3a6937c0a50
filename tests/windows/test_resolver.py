"""TheRock's layout for Windows. These run on Linux and under Wine."""

import os
import sys

import pytest
from sdk_layouts import lay_out_windows_wheels, make_venv, write

from rocm_env.core.errors import SdkError
from rocm_env.sdk import find_sdk
from rocm_env.sdk.pythons import active_python
from rocm_env.sdk.torch import loads_gpu_libraries, require_torch


@pytest.fixture
def venv(tmp_path):
    return tmp_path / "My Tools/venv"


@pytest.fixture
def site(venv):
    return make_venv(sys.executable, venv)


@pytest.fixture
def environ(tmp_path):
    return {"ROCM_ENV_SYSTEM_ROOT": str(tmp_path), "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}


def test_the_devel_wheel_is_complete_without_links(venv, site, environ):
    _, devel = lay_out_windows_wheels(site)
    sdk = find_sdk(python=venv, environ=environ)
    assert (sdk.root, sdk.kind, sdk.rocm_version, sdk.missing()) == (devel, "therock-devel", "10.2.0", [])
    assert sdk.is_for_windows and sdk.bitcode_dir == devel / "lib/llvm/amdgcn/bitcode"
    assert sdk.hip_library == devel / "lib/amdhip64.lib"


def test_before_init_only_the_core_wheel_is_there(venv, site, environ):
    core, _ = lay_out_windows_wheels(site, initialised=False)
    (core / "lib/amdhip64.lib").unlink()
    sdk = find_sdk(python=venv, environ=environ)
    assert sdk.root == core
    with pytest.raises(SdkError, match=r"(?s)amdhip64\.lib.*rocm-sdk init"):
        sdk.require_complete()


def test_the_wheels_beat_the_hip_sdk_that_an_installer_named(venv, site, environ, tmp_path):
    _, other = lay_out_windows_wheels(tmp_path / "Program Files")
    environ |= {"HIP_PATH": f'"{other}{os.sep}"'}
    assert find_sdk(python=venv, environ=environ).root == other
    _, devel = lay_out_windows_wheels(site)
    assert find_sdk(python=venv, environ=environ).root == devel


def test_a_launcher_in_scripts_leads_to_the_wheels(venv, site, environ):
    _, devel = lay_out_windows_wheels(site)
    write(venv / "Scripts/hipcc.exe", "")
    assert find_sdk(environ=environ | {"PATH": str(venv / "Scripts")}).root.samefile(devel)
    assert active_python({"PATH": str(venv / "Scripts")}).parent.parent == venv


def test_a_rocm_torch_for_windows(venv, site):
    write(site / "torch/version.py", "__version__ = '2.15.0+rocm10.2.0'\r\nhip = '7.17.0'\r\n")
    for name in ("c10.dll", "torch_hip.dll"):
        write(site / "torch/lib" / name, "")
    torch = require_torch(venv)
    assert (torch.is_for_windows, torch.rocm_version, loads_gpu_libraries(torch.folder)) == (
        True,
        "10.2.0",
        True,
    )
