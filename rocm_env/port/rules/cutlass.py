"""What CUTLASS and CuTe need besides the translation of their PTX."""

from __future__ import annotations

import re
from dataclasses import replace

from rocm_env.port.platforms import Pose
from rocm_env.port.project import Project
from rocm_env.port.source import Source

HEADER = re.compile(r"(?:^|/)(?:cutlass|cute)/")
_LAST_TOOLKIT_BEFORE_SM_90 = 11070
_NEGATED_HALF = re.compile(r"(?<== )-(reinterpret_cast<__half const ?&>\([^;()\n]*\))")


def installed_cutlass_includes(source: Source, project: Project) -> list[int]:
    """The includes of a CUTLASS that the project does not carry along."""
    return [
        include.start
        for include, files in project.included[source.name].items()
        if not files and HEADER.match(include.name) and source.is_live(include.start)
    ]


def is_part_of_cutlass(source: Source) -> bool:
    return bool(HEADER.search(source.name)) and "NVIDIA CORPORATION" in source.text[:1000]


def take_branches_for_clang(source: Source) -> None:
    """CUTLASS has its own ways round what only nvcc accepts, for clang's CUDA mode."""
    if is_part_of_cutlass(source):
        for use in source.find({"__CUDA__"}):
            source.replace(*use.span(), "__HIP__")
        # Older releases have errors in templates that nothing uses, where only clang looks.
        for use in source.find({"set_slice3x3"}):
            source.replace(*use.span(), "set_slice_3x3")
        for found in _NEGATED_HALF.finditer(source.code):
            source.replace(*found.span(), f"__hneg({found[1]})")


def pose_for(source: Source, pose: Pose) -> Pose:
    """With a newer toolkit, CUTLASS's headers use the driver's API for TMA and clusters, whatever the GPU."""
    return replace(pose, version=_LAST_TOOLKIT_BEFORE_SM_90) if is_part_of_cutlass(source) else pose
