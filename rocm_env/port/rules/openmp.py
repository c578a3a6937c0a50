"""On Windows OpenMP runs on one thread. That is right for loops, and for code that asks its team's size."""

from __future__ import annotations

import re

from rocm_env.core.system import WINDOWS
from rocm_env.port.source import Source

_FIXED_TEAM = re.compile(r"\s*omp\s+parallel\b(?!\s+(?:for|sections)\b).{0,200}\bnum_threads\b")


def report_fixed_teams(source: Source) -> None:
    if not WINDOWS or "omp_get_thread_num" not in source.words or "omp_get_num_threads" in source.words:
        return
    for directive in source.directives:
        if directive.name == "pragma" and _FIXED_TEAM.match(directive.argument):
            message = "This OpenMP region gets one thread, and may count on as many as it asks for."
            remedy = "Test its CPU results. A patch can share the work out by omp_get_num_threads()."
            source.report(directive.start, "OMP", "look", message, remedy)
