"""Points includes of NVIDIA's and torch's CUDA headers at their HIP counterparts."""

from __future__ import annotations

import re
from collections.abc import Mapping

from rocm_env.port.project import Project
from rocm_env.port.source import Source

CUB_HEADER = "rocm_env/cub.h"
_TORCH_GPU_HEADER = re.compile(r"(?:c10|ATen(?:/native(?:/\w+)?)?)/cuda/")


def hip_header(name: str, table: Mapping[str, str]) -> tuple[str, str] | None:
    """The header to include instead, and the kind of finding."""
    if name.startswith("cub/"):
        return CUB_HEADER, "CUB"
    if name in table:
        kinds = {"THC/": "DRIFT", "cooperative_groups": "CG", "cuda_bf16": "HALF", "cuda_fp": "HALF"}
        return table[name], next((kind for start, kind in kinds.items() if name.startswith(start)), "NVHDR")
    if _TORCH_GPU_HEADER.match(name):
        return name.replace("cuda", "hip").replace("CUDA", "HIP"), "HDR"
    if name.startswith("thrust/system/cuda/"):
        return name.replace("/cuda/", "/hip/"), "CUB"
    return None


def redirect_includes(source: Source, project: Project, table: Mapping[str, str]) -> None:
    for include, own_files in project.included[source.name].items():
        # A vendored copy of CUB is NVIDIA's code, and hipCUB takes its place.
        is_own = own_files and include.quoted and not include.name.startswith("cub/")
        if not is_own and (found := hip_header(include.name, table)):
            header, kind = found
            source.replace(include.start, include.end, f"<{header}>")
            source.report(include.start, kind, "mended", f"{include.name} becomes {header}.")
