import json
import os
import shutil
import subprocess
import sys

import pytest
from machines import add_program
from sdk_layouts import empty_parts, lay_out, lay_out_core, lay_out_devel, make_venv, write

from rocm_env.core.errors import InputError, SdkError
from rocm_env.sdk import find_sdk, resolve_sdk
from rocm_env.sdk.pythons import active_python
from rocm_env.sdk.torch import require_torch


@pytest.fixture
def parts(tmp_path):
    return empty_parts(tmp_path / "parts")


@pytest.fixture
def environ(tmp_path):
    return {"ROCM_ENV_SYSTEM_ROOT": str(tmp_path), "PATH": os.devnull}


@pytest.fixture
def site(tmp_path):
    return make_venv(sys.executable, tmp_path / "venv")


def tree(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_each_place_beats_all_later_ones(tmp_path, parts, environ, site):
    lay_out_core(site, parts)
    lay_out_devel(site, parts, "ready")
    (tmp_path / "conda/conda-meta").mkdir(parents=True)
    environ |= {name: str(tmp_path / name) for name in ("ROCM_HOME", "ROCM_PATH", "HIP_PATH")}
    environ |= {"CONDA_PREFIX": str(tmp_path / "conda"), "PATH": str(tmp_path / "on-path/bin")}
    later = ["conda", "on-path", "opt/rocm/core-7.14", "opt/rocm-7.10.0", "opt/rocm-7.2.4", "usr", "HIP_PATH"]
    for name in ("option", "ROCM_HOME", "ROCM_PATH", *later):
        lay_out(tmp_path / name, parts)
    assert find_sdk(tmp_path / "option", environ=environ).root == tmp_path / "option"
    for name in ("ROCM_HOME", "ROCM_PATH", site / "_rocm_sdk_devel", site / "_rocm_sdk_core", *later):
        assert find_sdk(python=tmp_path / "venv", environ=environ).root == tmp_path / name
        shutil.rmtree(tmp_path / name)
        environ.pop(name, None)
    with pytest.raises(SdkError, match="No ROCm SDK"):
        find_sdk(python=tmp_path / "venv", environ=environ)


@pytest.mark.parametrize(
    ("state", "kind", "warnings"),
    [
        ("absent", "core", 0),
        ("not initialised", "core", 1),
        ("interrupted", "core", 1),
        ("ready", "devel", 0),
    ],
)
def test_states_of_the_devel_wheel(tmp_path, parts, environ, site, state, kind, warnings):
    lay_out_core(site, parts)
    lay_out_devel(site, parts, state)
    for launcher in ("hipcc", "rocm-sdk", "hipconfig"):
        add_program(tmp_path / "venv/bin" / launcher, f": > {tmp_path}/expanded")
    before = tree(tmp_path)
    sdk = find_sdk(python=tmp_path / "venv/bin/python", environ=environ | {"PATH": f"{tmp_path}/venv/bin"})
    assert (sdk.kind, sdk.rocm_version, sdk.hip_version) == (f"therock-{kind}", "10.2.0", "7.17.0")
    assert ["rocm-sdk init" in warning for warning in sdk.warnings] == [True] * warnings
    assert sdk.bitcode_dir.is_dir() and sdk.clang.is_file() and sdk.hip_library
    assert tree(tmp_path) == before
    if kind == "core":
        sdk.require_complete(for_torch=False)
        with pytest.raises(SdkError, match=r"(?s)hipblas/hipblas\.h.*rocm-sdk init") as failure:
            sdk.require_complete()
        assert ("rocm[devel]" in failure.value.remedy) == (state == "absent")


def test_devel_wheel_whose_links_are_not_made_yet(tmp_path, parts, environ, site):
    lay_out_core(site, parts)
    lay_out_devel(site, parts, "ready")
    (site / "_rocm_sdk_devel/lib/libamdhip64.so").unlink()
    sdk = find_sdk(python=tmp_path / "venv", environ=environ)
    assert (sdk.kind, len(sdk.warnings)) == ("therock-core", 1)
    with pytest.raises(SdkError, match="rocm-sdk init"):
        find_sdk(site / "_rocm_sdk_devel", environ=environ)


def test_launcher_on_path_leads_to_the_wheels_not_the_venv(tmp_path, parts, environ, site):
    core = lay_out_core(site, parts)
    add_program(tmp_path / "venv/bin/hipcc", "exit 1")
    assert find_sdk(environ=environ | {"PATH": f"{tmp_path}/venv/bin"}).root == core


def test_python_launcher_outside_any_environment_is_no_sdk(tmp_path, parts, environ):
    write(tmp_path / "home/.local/bin/hipcc", "#!/usr/bin/python3\nfrom rocm_sdk_core._cli import hipcc")
    root = lay_out(tmp_path / "opt/rocm", parts)
    shutil.rmtree(root / "include")
    sdk = find_sdk(environ=environ | {"PATH": f"{tmp_path}/home/.local/bin"})
    assert sdk.root == root and sdk.missing(for_torch=False) == ["hip/hip_runtime.h"]


def test_hipcc_behind_a_link_in_the_old_hip_folder(tmp_path, parts, environ):
    root = lay_out(tmp_path / "rocm-5.7", parts)
    lay_out(root / "hip", parts)
    (tmp_path / "hipcc").symlink_to(root / "hip/bin/hipcc")
    assert find_sdk(environ=environ | {"PATH": str(tmp_path)}).root == root


@pytest.mark.parametrize("variable", ["ROCM_HOME", "ROCM_PATH"])
def test_variable_that_points_at_no_sdk_is_an_error(tmp_path, parts, environ, variable):
    lay_out(tmp_path / "opt/rocm", parts)
    with pytest.raises(SdkError, match=f"{variable} points at no usable"):
        find_sdk(environ=environ | {variable: str(tmp_path / "nothing")})
    assert find_sdk(environ=environ | {variable: ""}).root == tmp_path / "opt/rocm"


def test_debian_layout_pairs_the_compiler_with_its_bitcode(tmp_path, parts, environ):
    bitcode, lib = "lib/llvm-21/lib/clang/21/amdgcn/bitcode", "lib/x86_64-linux-gnu"
    usr = lay_out(tmp_path / "usr", parts, rocm="", bitcode=bitcode, llvm="lib/llvm-21", lib=lib)
    write(usr / "lib/llvm-23/bin/clang++", "")
    write(usr / "bin/clang++", "")
    assert find_sdk(environ=environ).rocm_version == ""
    write(tmp_path / "var/lib/dpkg/status", "Package: libamdhip64-dev\nStatus: install\nVersion: 7.14.1-2\n")
    sdk = find_sdk(environ=environ)
    assert (sdk.kind, sdk.rocm_version, sdk.clang) == (
        "distribution",
        "7.14.1",
        usr / "lib/llvm-21/bin/clang++",
    )
    assert sdk.missing() == []


def test_conda_packages(tmp_path, parts, environ):
    prefix = lay_out(tmp_path / "env", parts, rocm="", bitcode="lib/amdgcn/bitcode", llvm=".")
    write(prefix / "conda-meta/rocm-core-7.2.4-h1_0.json", "{}")
    sdk = find_sdk(environ=environ | {"CONDA_PREFIX": str(prefix)})
    assert (sdk.kind, sdk.rocm_version, sdk.missing()) == ("conda", "7.2.4", [])


def test_windows_layout(tmp_path, parts, environ):
    root = lay_out(tmp_path / "Program Files/AMD/ROCm/6.4", parts, rocm="", llvm=".")
    (root / "bin/clang++").rename(root / "bin/clang++.exe")
    (root / "lib/libamdhip64.so").rename(root / "lib/amdhip64.lib")
    sdk = find_sdk(environ=environ | {"HIP_PATH": f"{root}/"})
    assert (sdk.kind, sdk.rocm_version, sdk.missing()) == ("windows", "6.4", [])


def test_every_candidate_has_a_reason(tmp_path, parts, environ):
    lay_out(tmp_path / "opt/rocm", parts)
    resolution = resolve_sdk(environ=environ | {"ROCM_PATH": str(lay_out(tmp_path / "own", parts))})
    verdicts = {each.source: resolution.verdict(each) for each in resolution.candidates}
    assert verdicts["ROCM_HOME"] == "not set" and verdicts["ROCM_PATH"] == "chosen"
    assert verdicts["/opt/rocm"] == "usable, but ROCM_PATH comes first"


def test_active_environment_is_seen_through_pixi(tmp_path, site):
    path = {"PATH": f"{sys.prefix}/bin:{tmp_path}/venv/bin:/usr/bin"}
    assert active_python(path | {"PIXI_PROJECT_ROOT": "/any"}) == tmp_path / "venv/bin/python"
    assert active_python(path) is None


@pytest.mark.parametrize(
    ("text", "flavour", "rocm"),
    [
        (
            "__version__ = '2.15.0.dev1+rocm10.2'\nhip: Optional[str] = '7.17.1'\nrocm = '10.2.0'",
            "rocm",
            "10.2.0",
        ),
        ('__version__ = "2.9.1+rocm6.4"\r\nhip = "6.4.43484-123"\r\ncuda = None', "rocm", "6.4"),
        ("__version__ = '2.13.0'\ncuda: Optional[str] = '13.0'\nhip: Optional[str] = None", "cuda", ""),
    ],
)
def test_torch_is_read_not_imported(tmp_path, site, text, flavour, rocm):
    with pytest.raises(InputError, match="has no torch"):
        require_torch(tmp_path / "venv")
    write(site / "torch/__init__.py", "raise SystemExit(1)")
    write(site / "torch/version.py", text)
    torch = require_torch(tmp_path / "venv")
    assert (torch.flavour, torch.rocm_version) == (flavour, rocm)


def test_command_warns_once_and_imports_no_heavy_library(tmp_path, parts, environ, site):
    lay_out_core(site, parts)
    lay_out_devel(site, parts, "not initialised")
    script = "import sys; from rocm_env.cli.main import main; status = main(); "
    script += "assert not {'torch', 'rattler', 'rich', 'yaml'} & set(sys.modules); sys.exit(status)"
    command = [sys.executable, "-c", script, "sdk", "--json"]
    done = subprocess.run(
        command, env=environ | {"VIRTUAL_ENV": f"{tmp_path}/venv"}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("rocm-sdk init")) == (0, 1)
    assert json.loads(done.stdout)["root"] == str(site / "_rocm_sdk_core")
    done = subprocess.run(command, env=environ, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["root"]) == (3, None)
