import subprocess
import sys

import pytest

from rocm_env.audit import audit_file

V1_STREAM = "_ZN3c103hip19getCurrentHIPStreamEa"
V2_STREAM = "_ZN3c104cuda20getCurrentCUDAStreamEa"
HIP_CALLS = ["hipLaunchKernel", "__hipPushCallConfiguration", "__hipPopCallConfiguration", "__hipRegisterVar"]
HIP_CALLS += ["__hipRegisterFatBinary", "__hipUnregisterFatBinary", "__hipRegisterFunction"]


def kinds(path, **options):
    return [problem.kind for problem in audit_file(path, **options).problems]


@pytest.mark.parametrize("soname", ["libcudart.so.12", "libtorch_cuda.so", "libcublas-0a1b2c3d.so.12"])
def test_cuda_library_among_the_needed(make, kernels, soname):
    assert kinds(make.link(kernels, make.provider(soname))) == ["cuda-library"]


def test_cuda_call_left_undefined(make, kernels):
    assert kinds(make.link(kernels, make.caller("cudaMalloc"))) == ["cuda-library"]


def test_library_that_only_sounds_like_cuda(make, kernels):
    assert kinds(make.link(kernels, make.provider("libcuda_utils.so"), make.provider("libcurl.so.4"))) == []


@pytest.mark.parametrize("name", ["libamdhip64.so.7", "libamdhip64-0a1b2c3d.so.7"])
def test_bundled_run_time(make, kernels, name):
    wheel = make.wheel({"ops/ops.so": make.link(kernels), f"ops.libs/{name}": make.provider(name)})
    assert [(p.kind, p.file) for p in audit_file(wheel).problems] == [("bundled-runtime", f"ops.libs/{name}")]


def test_renamed_run_time(make, kernels):
    wheel = make.wheel({"ops.so": make.link(kernels), "libgpu.so": make.provider("libgpu.so", *HIP_CALLS)})
    assert kinds(wheel) == ["bundled-runtime"]


@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize(
    ("rpath", "passes"),
    [
        ("$ORIGIN:${ORIGIN}/../torch/lib", True),
        ("$ORIGIN:/opt/rocm/lib", False),
        ("$ORIGIN:", False),
        ("build/lib", False),
        ("$ORIGIN/../../rocm-env-sdk/lib", False),
    ],
)
def test_rpath(make, kernels, tag, rpath, passes):
    assert kinds(make.link(kernels, f"-Wl,{tag},-rpath,{rpath}")) == ([] if passes else ["rpath"])


def test_library_needed_by_its_path(make, kernels):
    without_soname = make.link(make.host_object(), name="libhelper.so")
    assert kinds(make.link(kernels, without_soname)) == ["rpath"]


@pytest.mark.parametrize(
    ("version", "passes"), [("2.28", True), ("2.3.4", True), ("2.34", False), ("ABI_DT_RELR", False)]
)
def test_glibc(make, kernels, version, passes):
    libm = make.provider("libm.so.6", "recent", version=f"GLIBC_{version}", name="newer.so")
    assert kinds(make.link(kernels, make.caller("recent"), libm)) == ([] if passes else ["glibc"])


@pytest.mark.parametrize(
    ("symbols", "torch", "passes"),
    [
        ([V2_STREAM], "2.13.0", True),
        ([V1_STREAM], "2.11", False),
        ([V1_STREAM], "2.9.1+rocm6.4", True),
        ([V2_STREAM], "2.10", False),
        ([V1_STREAM], None, True),
        ([V1_STREAM, V2_STREAM], None, False),
    ],
)
def test_hipify_generation(make, kernels, symbols, torch, passes):
    library = make.link(kernels, make.caller(*symbols))
    assert kinds(library, torch_version=torch) == ([] if passes else ["hipify-generation"])


def test_torch_version_comes_from_the_package(make, kernels):
    files = {"ops.so": make.link(kernels, make.caller(V1_STREAM))}
    assert kinds(make.conda(files, depends=["rocm-torch-abi ==2.13 rocm72_*"])) == ["hipify-generation"]
    assert kinds(make.conda(files, depends=["pytorch >=2.9.0,<2.10.0a0"])) == []
    metadata = "Name: ops\nVersion: 1.0\nRequires-Dist: torch==2.13.*\n"
    assert kinds(make.wheel({**files, "ops-1.0.dist-info/METADATA": metadata})) == ["hipify-generation"]


class TestAgainstATorch:
    @pytest.fixture
    def torch(self, make):
        """A venv whose torch holds ROCm's libraries as pytorch.org's wheels do: under unversioned names."""
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", make.folder / "venv"], check=True)
        torch = next(make.folder.glob("venv/lib/python*/site-packages")) / "torch"
        (torch / "lib").mkdir(parents=True)
        (torch / "version.py").write_text("__version__ = '2.13.0+rocm7.2'\nhip = '7.2.1'\n")
        hip = make.provider(
            "libamdhip64.so.7", *HIP_CALLS, version="hip_4.2", name=torch / "lib/libamdhip64.so"
        )
        c10 = make.provider("libc10_hip.so", V2_STREAM, name=torch / "lib/libc10_hip.so")
        return make.folder / "venv/bin/python", hip, c10

    def test_all_resolve(self, make, kernels, torch):
        python, *libraries = torch
        library = make.link(kernels, make.caller(V2_STREAM, "PyModule_Create2", "puts"), *libraries)
        assert kinds(library, torch_python=python) == []

    def test_symbol_that_this_torch_lacks(self, make, kernels, torch):
        python, *libraries = torch
        library = make.link(kernels, make.caller("_ZN3c104cuda4goneEv"), *libraries)
        (problem,) = audit_file(library, torch_python=python).problems
        assert problem.kind == "undefined-symbol" and problem.message.endswith(": _ZN3c104cuda4goneEv")

    def test_symbol_version_of_a_newer_run_time(self, make, kernels, torch):
        newer = make.provider("libamdhip64.so.7", *HIP_CALLS, version="hip_9.9")
        (problem,) = audit_file(make.link(kernels, newer), torch_python=torch[0]).problems
        assert "version hip_9.9 of libamdhip64.so.7" in problem.message

    def test_run_time_of_another_major(self, make, kernels, torch):
        library = make.link(kernels, make.provider("libamdhip64.so.6", *HIP_CALLS))
        assert kinds(library, torch_python=torch[0]) == ["missing-library"]

    def test_symbol_from_the_packages_own_library(self, make, kernels, torch):
        helper = make.provider("libhelper.so", "help")
        wheel = make.wheel(
            {"ops.so": make.link(kernels, make.caller("help"), helper, torch[1]), "libhelper.so": helper}
        )
        assert kinds(wheel, torch_python=torch[0]) == []
