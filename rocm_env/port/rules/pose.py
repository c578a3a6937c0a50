"""Decides what `__CUDA_ARCH__` and `CUDA_VERSION` say in the project's own files.

Left undefined, they make guarded kernel bodies vanish. Defined for the whole build, they turn on
NVIDIA's code in other people's headers. So each group of files is told of one NVIDIA GPU: the first
of POSES under which its live code can run.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set

from rocm_env.port.branches import Chain, Live
from rocm_env.port.lexer import after, before
from rocm_env.port.platforms import ARCH_MACRO, DEFAULT_POSE, NO_POSE, VERSION_MACROS, Pose, hip_macros
from rocm_env.port.project import Project
from rocm_env.port.rules.nvidia_only import blockers
from rocm_env.port.source import Source

POSES = (DEFAULT_POSE, Pose(800, 11070), Pose(700, 11070), Pose(600, 11070), Pose(900, 12040), NO_POSE)
_MACROS = VERSION_MACROS | {ARCH_MACRO}
_NO_WORK = re.compile(
    r"(?:\s|;|#.*|\(void\)\s*\w+|return\b\s*(?:0|\{\})?\s*;|(?:\w*(?:assert|ASSERT|trap|printf)\w*)\s*\([^;]*;)"
)


def choose_branches(project: Project, untouched: Set[str], arch: int | None) -> None:
    for group in project.groups(lambda source: source.name not in untouched and source.words & _MACROS):
        sources = [source for source in group if source.name not in untouched]
        if arch is not None:
            pose = Pose(arch, DEFAULT_POSE.version)
        else:
            pose = next((pose for pose in POSES if _works(sources, pose)), DEFAULT_POSE)
        own = {macro for source in sources for macro in source.own_macros & _MACROS}
        for source in sources:
            source.under_hip = source.liveness(pose)
            _rewrite(source, pose, _MACROS - own)
            _report(source, pose)


def _posed_chains(source: Source) -> Iterator[Chain]:
    return (chain for chain in source.chains if chain.macros & _MACROS and not chain.knows_rocm)


def _works(sources: Sequence[Source], pose: Pose) -> bool:
    for source in sources:
        if not (chains := list(_posed_chains(source))):
            continue
        live, others = source.liveness(pose), [source.liveness(other) for other in POSES]
        obstacles = [blocker.offset for blocker in blockers(source)]
        obstacles += [include.start for include in source.includes if include.name == "cuda_fp8.h"]
        obstacles += [directive.start for directive in source.directives if directive.name == "error"]
        # Only what some other pose avoids can count against this one.
        if any(live.at(at) != Live.NO and any(o.at(at) == Live.NO for o in others) for at in obstacles):
            return False
        for chain in chains:
            if live.at(chain.heads[0].start) == Live.NO or _does_work(source, chain, pose):
                continue
            is_lost = source.functions.hold(chain.heads[0].start) and _does_work(source, chain, DEFAULT_POSE)
            if is_lost or _empties_function(source, chain, pose):
                return False
    return True


def _is_work(code: str) -> bool:
    position = 0
    while idle := _NO_WORK.match(code, position, position + 400):
        position = idle.end()
    return position < len(code)


def _does_work(source: Source, chain: Chain, pose: Pose) -> bool:
    outcomes = chain.outcomes(hip_macros(pose, knows_rocm=False))
    taken = (body for body, outcome in zip(chain.bodies(), outcomes, strict=True) if outcome != Live.NO)
    return any(_is_work(source.code[start : min(end, start + 4000)]) for start, end in taken)


def _empties_function(source: Source, chain: Chain, pose: Pose) -> bool:
    """Whether the chain is all of a function's body, and does nothing although it could."""
    return (
        chain.closing is not None
        and bool(re.search(r"\)\s*(?:const\s*)?\{$", before(source.code, chain.heads[0].start)))
        and after(source.code, chain.closing.end).startswith("}")
        and not _does_work(source, chain, pose)
        and any(_does_work(source, chain, other) for other in POSES if other.arch >= max(pose.arch, 800))
    )


def _rewrite(source: Source, pose: Pose, macros: Set[str]) -> None:
    values = pose.macros()
    for use in source.find(macros):
        directive = source.directive_at(use.start())
        if source.is_in_rocm_test(use.start()) or (directive and directive.name == "undef"):
            continue
        asks_if_defined = re.search(r"(?:\bdefined\s*\(?|ifn?def)$", before(source.code, use.start())[-40:])
        if use[0] == ARCH_MACRO:
            if pose.arch:
                source.replace(*use.span(), f"ROCM_ENV_SM_{pose.arch}")
        elif use[0] in values and asks_if_defined:
            source.replace(*use.span(), "__HIPCC__" if use[0].startswith("__") else "HIP_VERSION")
        elif use[0] in values or not (directive and "if" in directive.name):
            source.replace(*use.span(), str(values.get(use[0], DEFAULT_POSE.macros()[use[0]])))
            source.report(
                use.start(), "CUARCH", "mended", f"{use[0]} reads as {values.get(use[0], 'CUDA 12')}."
            )


def _report(source: Source, pose: Pose) -> None:
    for chain in _posed_chains(source):
        start = chain.heads[0].start
        outcomes = chain.outcomes(hip_macros(pose, knows_rocm=False))
        lines = [
            str(source.line(h.start)) for h, o in zip(chain.heads, outcomes, strict=True) if o != Live.NO
        ]
        taken = (
            f"the branch at line {' or '.join(lines)}" if lines else f"no branch of line {source.line(start)}"
        )
        told = f"As on sm_{pose.arch // 10}" if pose.arch else "With __CUDA_ARCH__ undefined"
        if _empties_function(source, chain, pose):
            remedy = "Set cuda_arch in rocm-env.toml, or add a patch, if the function is needed."
            source.report(start, "CUARCH", "look", f"{told}, this function does nothing.", remedy)
        else:
            source.report(start, "CUARCH", "mended", f"{told}, device code takes {taken}.")
