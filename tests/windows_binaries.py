"""Makes real Windows DLLs with clang and lld-link, from sources that need no header of MSVC's."""

import os
import subprocess
from pathlib import Path

STAND_INS = Path(__file__).parent / "windows/stand_ins"
KERNELS = """#include <hip/hip_runtime.h>
template <class T> __global__ void fill(T* p) { *p = 1; }
extern "C" __global__ void plain(int* p) { *p = 3; }
__device__ int variable;
extern "C" __declspec(dllexport) void launch() { fill<float><<<1, 1>>>(0); plain<<<1, 1>>>(0); }
"""
C10_HIP = "namespace c10::cuda { __declspec(dllexport) int current_device() { return 0; } }"


class Workshop:
    def __init__(self, folder, clang, linker):
        self.folder, self.clang, self.linker, self.count = folder, clang, linker, 0
        folder.mkdir(parents=True, exist_ok=True)
        start = self.compile((STAND_INS / "c_runtime.cpp").read_text(), flags=["-O0"])
        for name in ("msvcrt", "oldnames"):
            self._run(linker, "/lib", start, f"/OUT:{name}.lib")
        self.hip = self.dll("amdhip64_7.dll", (STAND_INS / "hip_runtime.cpp").read_text())

    def _run(self, *command):
        path = f"{self.clang.parent}{os.pathsep}{os.environ['PATH']}"  # clang's helpers look for it there
        subprocess.run(command, check=True, cwd=self.folder, env={**os.environ, "PATH": path})

    def compile(self, text, archs=(), flags=()):
        self.count += 1
        source = self.folder / f"source{self.count}.{'hip' if archs else 'cpp'}"
        source.write_text(text)
        gpu = ["-nogpuinc", "-nogpulib", "--hip-version=7.2", *(f"--offload-arch={arch}" for arch in archs)]
        gpu += ["--no-offload-new-driver"]  # lld is a release behind, and cannot read this clang's bitcode
        options = ["--no-default-config", "--target=x86_64-pc-windows-msvc", "-std=c++20", "-O2", "-w"]
        options += [f"-I{STAND_INS / 'include'}", *(gpu if archs else []), *flags]
        self._run(self.clang, *options, "-c", source.name, "-o", f"{source.stem}.obj")
        return f"{source.stem}.obj"

    def link(self, name, *inputs):
        """Its import library lies beside it."""
        self._run(self.linker, "/DLL", *inputs, "msvcrt.lib", f"/OUT:{name}")
        return self.folder / name

    def dll(self, name, text):
        return self.link(name, self.compile(text))

    def extension(self, text=KERNELS, archs=("gfx1201",), flags=(), inputs=(), name="ops.pyd"):
        return self.link(name, self.compile(text, archs, flags), "amdhip64_7.lib", *inputs)
