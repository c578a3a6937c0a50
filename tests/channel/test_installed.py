"""Real packages, installed outside the checkout, imported, and launched on the simulator."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from channels import REPOSITORY, Client, programs, rocm_env, run, serving
from machines import add_gpus

from rocm_env.audit.archives import members
from rocm_env.channel.wheel import write_wheel
from rocm_env.core.cache import cache_root
from rocm_env.simulator.environment import simulator_environment

DOUBLE = "import doubler; print(doubler.double(range(64))[63])"
SAXPY = "import saxpy, torch; x = torch.arange(4.0, device='cuda'); print(saxpy.saxpy(2.0, x, x).tolist())"
slow = pytest.mark.slow


def simulated(toolbox, prefix, code):
    """With the simulator's toolchain from another environment, which spares installing it here."""
    main = "import sys; from rocm_env.steps.simulate import main; sys.exit(main())"
    command = [toolbox / "bin/python", "-c", main, "--prefix", prefix, "python", "-c", code]
    return run(*command, cwd=REPOSITORY).stdout.strip()


@pytest.mark.parametrize(
    ("kind", "http"),
    [
        ("micromamba", True),
        *(pytest.param(kind, http, marks=slow) for kind in ("conda", "pixi") for http in (False, True)),
        pytest.param("micromamba", False, marks=slow),
    ],
)
def test_install_import_and_launch(doubler, toolbox, tmp_path, kind, http):
    with serving(doubler.channel) as address:
        channels = [address if http else doubler.channel.as_uri(), "conda-forge"]
        client = Client(kind, tmp_path, channels, own_cache=False)
        installed = client.install("python=3.12", "doubler", "rocm-gfx942")
    assert not {"pytorch", "rocm-env-sdk", "rocm-env-driver"} & installed.keys()
    assert simulated(toolbox, client.prefix, DOUBLE) == "126"
    add_gpus(tmp_path, (110000, 192))
    refusal = run(
        client.prefix / "bin/python", "-c", DOUBLE, check=False, ROCM_ENV_SYSTEM_ROOT=tmp_path
    ).stderr
    assert re.search(r"ImportError: doubler was built for gfx942.*\n.*(install|add) rocm-gfx1100", refusal)


def test_a_wheel_is_tested_by_itself_and_with_its_own_files(doubler, tmp_path):
    wheel = tmp_path / doubler.wheel.name
    wheel.write_bytes(doubler.wheel.read_bytes())
    assert "passed on simulator" in rocm_env("test", wheel, "--runner", "simulator").stderr
    assert wheel.with_name(f"{wheel.name}.tests.json").exists()
    with zipfile.ZipFile(doubler.wheel) as whole, zipfile.ZipFile(wheel, "w") as spoiled:
        for name in whole.namelist():
            spoiled.writestr(name, whole.read(name).replace(b"return list(array)", b"return []"))
    assert rocm_env("test", wheel, "--runner", "simulator", check=False).returncode == 6


def test_the_wheel_is_the_tested_binary(doubler, toolbox, default_sdk, tmp_path):
    assert doubler.wheel.name == "doubler-1.0+rocm72.gfx942-cp312-cp312-linux_x86_64.whl"
    assert write_wheel(doubler.package, tmp_path).read_bytes() == doubler.wheel.read_bytes()
    packaged = {Path(name).name: copy.read_bytes() for name, copy in members(doubler.package)}
    with zipfile.ZipFile(doubler.wheel) as archive:
        assert archive.read("doubler/kernels.so") == packaged["kernels.so"]
        assert not [name for name in archive.namelist() if "test" in name or name.endswith(".ll.gz")]
    rocm_env("audit", doubler.wheel, "--gfx", "gfx942")

    python, pip = tmp_path / "venv/bin/python", [sys.executable, "-m", "pip", "--python"]
    run(toolbox / "bin/python", "-m", "venv", "--without-pip", tmp_path / "venv")
    run(*pip, python, "install", "--no-index", doubler.wheel)
    (ir_name,) = (name for name in packaged if name.endswith(".ll.gz"))
    (tmp_path / ir_name).write_bytes(packaged[ir_name])
    variables = simulator_environment(default_sdk, toolbox, cache_root(), "gfx942", [tmp_path])
    assert run(python, "-c", DOUBLE, **variables).stdout == "126\n"
    assert "built for gfx942" in run(python, "-c", DOUBLE, check=False, ROCM_ENV_SIM_GFX="gfx90a").stderr
    run(*pip, python, "uninstall", "-y", "doubler")
    assert not list(tmp_path.glob("venv/lib/*/site-packages/*"))


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    shutil.copytree(REPOSITORY / "tests/projects/saxpy", folder / "saxpy")
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (REPOSITORY / "docs/walkthrough.md").read_text()))
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin:{programs('smithy')}"
    variables = Client("conda", folder, [], own_cache=False).variables
    return folder, run("bash", "-ec", script, cwd=folder, PATH=path, **variables).stdout


def test_the_walkthrough(walked):
    folder, output = walked
    assert output.endswith("[0.0, 3.0, 6.0, 9.0]\n")
    assert (folder / "channel/wheels/saxpy-1.0+rocm72.torch213.gfx942-cp311-cp311-linux_x86_64.whl").exists()
    assert "rocm-env-simulate python" in run(folder / "try/bin/python", "-c", SAXPY, check=False).stderr


@pytest.fixture(scope="module")
def cpu_wheel(tmp_path_factory):
    """It stands for pip's ROCm torch, which is gigabytes and needs a GPU."""
    folder = tmp_path_factory.mktemp("wheel")
    options = [
        "--no-deps",
        "--only-binary=:all:",
        "--python-version=3.11",
        "--platform=manylinux_2_28_x86_64",
    ]
    if run(
        sys.executable, "-m", "pip", "download", *options, "-d", folder, "torch==2.13.0+cpu", check=False
    ).returncode:
        pytest.skip("pip's indexes do not have torch 2.13.0+cpu")
    return next(folder.glob("*.whl"))


@slow
def test_with_pips_torch(walked, cpu_wheel, tmp_path):
    folder, _ = walked
    client = Client("micromamba", tmp_path, [(folder / "site").as_uri(), "conda-forge"], own_cache=False)
    assert "pytorch" not in client.install("python=3.11", "pip", "saxpy", "rocm-gfx942")
    assert "there is no torch here" in run(client.prefix / "bin/python", "-c", SAXPY, check=False).stderr
    run(client.prefix / "bin/python", "-m", "pip", "install", "--no-compile", cpu_wheel)
    code = f"{SAXPY}; print(torch.__version__)"
    done = run(folder / "try/bin/rocm-env-simulate", "--prefix", client.prefix, "python", "-c", code)
    assert done.stdout.split("\n")[:2] == ["[0.0, 3.0, 6.0, 9.0]", "2.13.0+cpu"]


@slow
def test_a_repackaged_wheel_installs_and_computes(cpu_wheel, tmp_path):
    done = rocm_env("repackage", "torch==2.13.0+cpu", "--python", "3.11", cwd=tmp_path)
    assert "is a CPU build" in done.stderr
    client = Client("micromamba", tmp_path, [(tmp_path / "channel").as_uri(), "conda-forge"], own_cache=False)
    assert client.install("pytorch=2.13=cpu_wheel*")["pytorch"].startswith("2.13.0-cpu_wheel_py311_")
    code = "import torch; print(torch.__version__, torch.ones(3).sum().item())"
    assert run(client.prefix / "bin/python", "-c", code).stdout == "2.13.0+cpu 3.0\n"


def small_torch_wheel(folder, versions, requirements=()):
    path, info = folder / "torch-2.13.0+x-cp312-cp312-manylinux_2_28_x86_64.whl", "torch-2.13.0+x.dist-info"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requirements)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("torch/version.py", f"__version__ = '2.13.0+x'\n{versions}\n")
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: 2.13.0+x\n{needs}"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
        archive.writestr(f"{info}/licenses/LICENSE", "A licence.")
        archive.writestr(f"{info}/RECORD", "")
    return path


def test_a_rocm_wheel_becomes_the_conda_provider(tmp_path):
    wheel = small_torch_wheel(tmp_path, "hip = '7.2.5'\nrocm = '7.2.1'", ["sympy", "triton-rocm==3.7"])
    done = rocm_env("repackage", wheel, cwd=tmp_path)
    assert re.search(r"/pytorch-2\.13\.0-rocm72_wheel_py312_h\w+_0\.conda$", done.stdout)
    assert "triton-rocm" in done.stderr
    files = {name: copy.read_bytes() for name, copy in members(Path(done.stdout.strip()))}
    assert "lib/python3.12/site-packages/torch/version.py" in files
    assert "sympy >=1.13.3" in json.loads(files["info/index.json"])["depends"]


@pytest.mark.parametrize(
    ("versions", "requirements", "words"),
    [("cuda = '13.0'", [], "is a CUDA build"), ("hip = '7.14.1'", ["rocm[libraries]==7.14.*"], "would lack")],
)
def test_a_wheel_that_would_not_work_is_refused(tmp_path, versions, requirements, words):
    done = rocm_env(
        "repackage", small_torch_wheel(tmp_path, versions, requirements), cwd=tmp_path, check=False
    )
    assert (done.returncode, words in done.stderr) == (2, True)
