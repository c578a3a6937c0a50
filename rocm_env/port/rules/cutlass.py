"""What CUTLASS and CuTe need besides the translation of their PTX."""

from __future__ import annotations

import re

from rocm_env.port.project import Project
from rocm_env.port.source import Source

HEADER = re.compile(r"(?:^|/)(?:cutlass|cute)/")


def installed_cutlass_includes(source: Source, project: Project) -> list[int]:
    """The includes of a CUTLASS that the project does not carry along."""
    return [
        include.start
        for include, files in project.included[source.name].items()
        if not files and HEADER.match(include.name) and source.is_live(include.start)
    ]
