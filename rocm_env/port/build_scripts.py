"""Reads, without running them, what a project's build scripts ask for and what they lack."""

from __future__ import annotations

import re

from rocm_env.port.findings import Finding
from rocm_env.port.lexer import decode
from rocm_env.port.project import Project
from rocm_env.port.source import GPU_SUFFIXES

_SCRIPTS = ("setup.py", "CMakeLists.txt")
_MENDED_WHILE_BUILDING = (
    (
        "GATE",
        r"CUDA_HOME|cuda\.is_(?:available|built)|has_cuda|version\.cuda|get_device_capability|"
        r"[\"']nvcc[\"'] *[,\])]",
        "Questions about CUDA and the GPU are answered inside the build.",
    ),
    (
        "FLAGS",
        r"-gencode|--generate-code|-arch=|--expt-|-Xptxas|-Xcompiler|-use_fast_math|--threads|-lcu[a-z]+",
        "nvcc's flags are translated for clang.",
    ),
    ("ARCH", r"--offload-arch|--amdgpu-target", "The requested target replaces the script's own."),
    ("DRIFT", r"-std=c\+\+1[147]", "The C++ standard is raised to the one that torch needs."),
    ("DLWHEEL", r"urlretrieve|FORCE_BUILD", "No prebuilt wheel is fetched: the project is compiled."),
)
_NAMED_GPU_FILE = re.compile(r"""["']([\w./-]*\w\.cu)["']""")


def build_script_findings(project: Project) -> list[Finding]:
    findings = []
    has_gpu_code = any(
        name.endswith(GPU_SUFFIXES) or "__global__" in source.words
        for name, source in project.sources.items()
    )
    for script in (name for name in _SCRIPTS if name in project.files):
        lines = decode((project.root / script).read_bytes()).split("\n")
        code = [(number, line) for number, line in enumerate(lines, 1) if not line.lstrip().startswith("#")]
        for kind, pattern, message in _MENDED_WHILE_BUILDING:
            if number := next((number for number, line in code if re.search(pattern, line)), 0):
                findings.append(Finding(script, number, kind, "mended", message))
        named = [(number, match[1]) for number, line in code if (match := _NAMED_GPU_FILE.search(line))]
        if named and not has_gpu_code:
            number, name = named[0]
            message = f"{script} builds {name}, but this source holds no GPU code: the release is incomplete."
            remedy = "Build from the project's git repository, or from a release that has its sources."
            findings.append(Finding(script, number, "INCOMPLETE", "refused", message, remedy))
    return findings
