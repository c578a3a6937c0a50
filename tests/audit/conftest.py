import io
import json
import os
import subprocess
import tarfile
import zipfile

import pytest
import zstandard

from rocm_env.compiler.toolchain import host_flags

# All of HIP that a launch needs. Without the real headers a pass takes a twentieth of the time.
PRELUDE = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; dim3(unsigned x = 1) : x(x), y(1), z(1) {} };
typedef struct ihipStream_t* hipStream_t;
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, hipStream_t = 0);
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, hipStream_t);
#line 1
"""
KERNELS = """
template <class T> __global__ void fill(T* p) { *p = 1; }
static __global__ void internal(int* p) { *p = 2; }
extern "C" __global__ void plain(int* p) { *p = 3; }
__device__ int variable;
void launch(float* p, int* q) { fill<<<1, 1>>>(p); internal<<<1, 1>>>(q); plain<<<1, 1>>>(q); }
"""


class Workshop:
    """Makes real binaries with the default SDK's clang."""

    def __init__(self, folder, sdk, prefix):
        self.folder, self.sdk = folder, sdk
        self.clang = [sdk.clang, *host_flags(sdk, prefix), "-fPIC"]
        self.count = 0

    def _run(self, *command, **variables):
        path = f"{self.sdk.clang.parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(command, check=True, cwd=self.folder, env={**os.environ, "PATH": path, **variables})

    def _source(self, text, suffix):
        self.count += 1
        path = self.folder / f"source{self.count}{suffix}"
        path.write_text(text)
        return path

    def gpu_object(self, text=KERNELS, archs=("gfx942",), flags=(), **variables):
        source = self._source(PRELUDE + text, ".hip")
        flags = [
            "-nogpuinc",
            "-nogpulib",
            "-O2",
            "--no-offload-new-driver",
            *flags,
            *(f"--offload-arch={arch}" for arch in archs),
        ]
        flags += [f"--hip-version={self.sdk.hip_version}"]
        self._run(*self.clang, *flags, "-c", source, "-o", source.with_suffix(".o"), **variables)
        return source.with_suffix(".o")

    def host_object(self, text="int answer() { return 42; }"):
        source = self._source(text, ".cpp")
        self._run(*self.clang, "-c", source, "-o", source.with_suffix(".o"))
        return source.with_suffix(".o")

    def link(self, *inputs, name="ops.so"):
        self._run(*self.clang, "-shared", "-nostdlib++", *inputs, "-o", self.folder / name)
        return self.folder / name

    def provider(self, soname, *functions, version=None, name=None):
        """A library that defines functions under these very symbol names."""
        flags = [f"-Wl,-soname,{soname}"]
        if version:
            flags.append(f"-Wl,--version-script={self._source(version + ' { global: *; };', '.map')}")
        text = "".join(f'extern "C" void {function}() {{}}\n' for function in functions)
        return self.link(self.host_object(text), *flags, name=name or soname)

    def caller(self, *functions):
        text = "".join(
            f'extern "C" void {name}(); void call{n}() {{ {name}(); }}' for n, name in enumerate(functions)
        )
        return self.host_object(text)

    def wheel(self, files, name="ops-1.0-cp312-cp312-linux_x86_64.whl"):
        with zipfile.ZipFile(self.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in files.items():
                archive.writestr(member, _bytes(content))
        return self.folder / name

    def conda(self, files, depends=(), paths=(), links=None):
        info = {
            "info/index.json": json.dumps({"depends": depends}),
            "info/paths.json": json.dumps({"paths": paths}),
        }
        info |= {name: content for name, content in files.items() if name.startswith("info/")}
        payload = {name: content for name, content in files.items() if name not in info}
        parts = {
            "pkg-ops-1.0-0.tar.zst": _tar(payload, links or {}),
            "info-ops-1.0-0.tar.zst": _tar(info, {}),
        }
        return self.wheel(parts, "ops-1.0-0.conda")


def _bytes(content):
    return (
        content.encode()
        if isinstance(content, str)
        else content
        if isinstance(content, bytes)
        else content.read_bytes()
    )


def _tar(files, links):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(_bytes(content))
            tar.addfile(member, io.BytesIO(_bytes(content)))
        for name, target in links.items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            tar.addfile(member)
    return zstandard.compress(buffer.getvalue())


@pytest.fixture
def make(tmp_path, default_sdk, toolbox):
    return Workshop(tmp_path, default_sdk, toolbox)


@pytest.fixture(scope="session")
def kernels(tmp_path_factory, default_sdk, toolbox):
    """An object with three sound kernels for gfx942."""
    return Workshop(tmp_path_factory.mktemp("kernels"), default_sdk, toolbox).gpu_object()
