"""The places where a branch for another GPU serves better than the posed GPU's own.

One is a portable version of a few lines of PTX. The other is a function that the posed GPU leaves empty.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from rocm_env.port.branches import Chain
from rocm_env.port.functions import Function
from rocm_env.port.lexer import WORD
from rocm_env.port.platforms import POSED_MACROS, Pose
from rocm_env.port.project import Project
from rocm_env.port.rules.nvidia_only import blockers
from rocm_env.port.source import Source
from rocm_env.port.work import does_the_same_job, working_statements

_OLDER_ARCHS, _NEWER_ARCH, _OLDER_TOOLKIT = (700, 600), 900, 11070
_NVIDIA_ONLY = re.compile(r"\b(?:(?:__)?asm(?:__)?|wmma|__pipeline_\w+|__nvvm_\w+|\w*[cC]luster\w*|ptx)\b")
_LONGEST_CHOICE = 50_000  # characters; also bounds the time that nested chains take
_EMPTY_REMEDY = "If it is needed, set cuda_arch in rocm-env.toml, or add a patch."


def posed_chains(source: Source) -> Iterator[Chain]:
    macros = POSED_MACROS - source.never_defined
    return (chain for chain in source.chains if chain.macros & macros and not chain.knows_rocm)


class _Stretch:
    """A part of a file, with the chains that open in it."""

    def __init__(self, file: _File, start: int, end: int) -> None:
        self.file, self.start, self.end = file, start, end
        self.chains = file.source.chains[bisect_left(file.starts, start) : bisect_left(file.starts, end)]

    def spans(self, pose: Pose) -> list[tuple[int, int]]:
        return list(self.file.source.liveness(pose, self.chains).spans(self.start, self.end))

    def code(self, pose: Pose) -> str:
        text = "\n".join(self.file.source.code[start:end] for start, end in self.spans(pose))
        return re.sub(r"(?m)^[ \t]*#[ \t]*(?:if|el|endif).*", "", text)

    def functions(self, pose: Pose) -> list[Function]:
        return [each for span in self.spans(pose) for each in self.file.source.functions.within(*span)]

    def is_portable(self, pose: Pose) -> bool:
        is_blocked = any(start <= at < end for start, end in self.spans(pose) for at in self.file.blocked)
        return not is_blocked and not _NVIDIA_ONLY.search(self.code(pose))

    def take(self, pose: Pose, message: str) -> None:
        chains = [chain for chain in self.chains if chain in self.file.posed]
        self.file.source.own_poses.update(dict.fromkeys(chains, pose))
        self.file.source.report(chains[0].heads[0].start, "CUARCH", "mended", message)


class _File:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.starts = [chain.heads[0].start for chain in source.chains]
        self.posed = dict.fromkeys(chain for chain in posed_chains(source) if chain.closing)

    @cached_property
    def blocked(self) -> list[int]:
        return [blocker.offset for blocker in blockers(self.source)]


def choose(source: Source, project: Project, pose: Pose, *, host_chooses: bool) -> None:
    """`host_chooses`: host code reads the compute capability, so a kernel's own branches must follow it."""
    file = _File(source)
    seen: set[int] = set()
    for chain in file.posed:
        start, end = chain.heads[0].start, chain.bodies()[-1][1]
        if chain in source.own_poses or not source.is_live(start) or end - start > _LONGEST_CHOICE:
            continue
        function = source.functions.at(start)
        _prefer_portable(_Stretch(file, start, end), function, pose, host_chooses)
        if function is None:
            _stop_stub_kernels(_Stretch(file, start, end), pose)
        elif function.opening not in seen and function.closing - function.opening < _LONGEST_CHOICE:
            seen.add(function.opening)
            _fill_if_empty(file, function, project, pose, host_chooses)
    source.under_hip = source.liveness(pose)


def _prefer_portable(stretch: _Stretch, function: Function | None, pose: Pose, host_chooses: bool) -> None:
    source = stretch.file.source
    whole = source.code[stretch.start : stretch.end]
    if stretch.is_portable(pose) or re.search(r"#[ \t]*(?:define|include|error)", whole):
        return
    functions = [function] if function else stretch.functions(pose)
    if not functions or (host_chooses and any(each.is_kernel for each in functions)):
        return
    older = [Pose(arch) for arch in _OLDER_ARCHS if arch < pose.arch]
    for other in (*older, replace(pose, version=_OLDER_TOOLKIT)):
        if not stretch.is_portable(other):
            continue
        if function:
            scope = function.head + source.code[function.opening : stretch.start]
            is_equal = does_the_same_job(stretch.code(other), stretch.code(pose), scope)
        else:
            is_equal = _defines_the_same_functions(stretch, pose, other)
        if is_equal:
            line = source.line(stretch.start)
            stretch.take(other, f"The portable branch of line {line} is taken in place of the one with PTX.")
            return


def _defines_the_same_functions(stretch: _Stretch, pose: Pose, other: Pose) -> bool:
    def body(function: Function, under: Pose) -> str:
        return _Stretch(stretch.file, function.opening + 1, function.closing).code(under)

    def has_only_functions(under: Pose) -> bool:
        inside = sum(body(function, under).count(";") for function in stretch.functions(under))
        return inside == stretch.code(under).count(";")

    ours, theirs = stretch.functions(pose), stretch.functions(other)
    return (
        [each.name for each in ours] == [each.name for each in theirs]
        and has_only_functions(pose)
        and has_only_functions(other)
        and all(
            does_the_same_job(body(second, other), body(first, pose), first.head)
            for first, second in zip(ours, theirs, strict=True)
        )
    )


def _fill_if_empty(file: _File, function: Function, project: Project, pose: Pose, host_chooses: bool) -> None:
    body = _Stretch(file, function.opening + 1, function.closing)
    if working_statements(body.code(pose)):
        return
    # A helper that only older GPUs need, such as a barrier, is meant to be empty.
    archs = (_NEWER_ARCH, *_OLDER_ARCHS) if function.is_kernel else (_NEWER_ARCH,)
    other = next((Pose(arch) for arch in archs if working_statements(body.code(Pose(arch)))), None)
    if other is None:
        return
    if not host_chooses and body.is_portable(other) and _needs_no_dead_code(body, other, project):
        body.take(other, f"{function.name} would be empty, and takes its branch for sm_{other.arch // 10}.")
    elif function.is_kernel:
        _stop(file.source, function, pose)
    else:
        message = f"As on sm_{pose.arch // 10}, this function does nothing."
        first = next(chain for chain in body.chains if chain in file.posed)
        file.source.report(first.heads[0].start, "CUARCH", "look", message, _EMPTY_REMEDY)


def _needs_no_dead_code(body: _Stretch, pose: Pose, project: Project) -> bool:
    """Whether no name in it is declared only under another guard for that GPU."""
    names = set(WORD.findall(body.code(pose)))
    dead: set[str] = set()
    live: set[str] = set()
    for source in project.sources.values():
        for use in source.find(names) if source.words & POSED_MACROS else ():
            if source.is_live(use.start()):
                live.add(use[0])
            elif not source.functions.hold(use.start()):
                dead.add(use[0])
    return dead <= live


def _stop_stub_kernels(stretch: _Stretch, pose: Pose) -> None:
    """The kind of stub that is a second definition of the kernel."""
    source = stretch.file.source
    kernels = [each for each in source.functions.within(stretch.start, stretch.end) if each.is_kernel]
    real = {each.name for each in kernels if working_statements(source.code[each.opening : each.closing])}
    for kernel in stretch.functions(pose):
        is_empty = not working_statements(source.code[kernel.opening : kernel.closing])
        if kernel.is_kernel and kernel.name in real and is_empty:
            _stop(source, kernel, pose)


def _stop(source: Source, kernel: Function, pose: Pose) -> None:
    source.replace(kernel.opening + 1, kernel.opening + 1, " ROCM_ENV_TRAP_EMPTY_KERNEL();")
    message = f"As on sm_{pose.arch // 10}, {kernel.name} is empty. A launch of it stops with an error."
    source.report(kernel.opening, "CUARCH", "look", message, _EMPTY_REMEDY)
