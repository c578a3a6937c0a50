"""Code that only an NVIDIA GPU can run, and code that runs on AMD's with another result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rocm_env.port.branches import Live
from rocm_env.port.lexer import LOOKAHEAD, after, arguments
from rocm_env.port.project import Project
from rocm_env.port.source import Source
from rocm_env.port.vendored import library_folder

REMEDY = "Add a patch with a portable version, or leave the module out (exclude_modules in rocm-env.toml)."

_ASM = re.compile(r"\w+(?:\s+(?:__)?volatile(?:__)?)?\s*\(")
_PTX = re.compile(
    r"\w\.(?:[bsuf](?:8|16|32|64)|b?f16x2|bf16|pred|sync|async|global|shared|cta|gl|sys)\b"
    r"|%(?:laneid|warpid|smid|clock|globaltimer)|\"\s*(?:trap|exit|brkpt);|\bgriddepcontrol\.|\.reg\s"
)
_LANE_REGISTER = re.compile(
    r'\s*"\s*mov\.[bsu]32\s+%0\s*,\s*%%?(laneid|lanemask_(?:lt|le|gt|ge|eq))\s*;\s*"\s*:\s*"=r"\s*\((\w+)\)\s*'
)
_HEADERS = (
    (re.compile(r"(?:^|/)(?:cutlass|cute)/"), "CUTLASS, which is written in PTX for NVIDIA's tensor cores"),
    (re.compile(r"^mma\.h$"), "NVIDIA's tensor core API"),
    (
        re.compile(r"^cuda/(?:barrier|pipeline|ptx|annotated_ptr)$|^cuda_(?:pipeline|awbarrier)\w*\.h$"),
        "NVIDIA's asynchronous copies and barriers",
    ),
    (
        re.compile(r"^(?:cudnn\w*|optix\w*|NvInfer\w*|nvjpeg|nvcuvid|cuviddec)\.h$"),
        "a library that only NVIDIA has",
    ),
)
_DIRECTED_ROUNDING = re.compile(r"__(?:[fd](?:add|sub|mul|div|rcp|sqrt)|fmaf?)_r[duz]")
_NVIDIA_BUILTIN = re.compile(r"__nvvm_\w+|__cvta_\w+|__pipeline_\w+|cudaGridDependencySynchronize|nvcuda")
_FP8 = re.compile(r"__nv_(?:fp8|cvt_\w*fp8)\w*")


@dataclass(frozen=True)
class Blocker:
    offset: int
    kind: str
    message: str


def is_nvidia_library(name: str) -> bool:
    return bool(re.search(r"(?:^|/)(?:include/(?:cutlass|cute)|cub/cub)/", name)) or (
        (library_folder(name) or "").endswith("/cutlass/")
    )


def _assembly(source: Source) -> Iterator[tuple[int, int, str]]:
    """The span of each asm statement, and the text between its brackets."""
    end = 0
    for use in source.find({"asm", "__asm", "__asm__"}):
        if use.start() >= end and (head := _ASM.match(source.code, use.start(), use.end() + 100)):
            spans = arguments(source.code, head.end() - 1)
            end = spans[-1][1] if spans else head.end() + LOOKAHEAD
            yield use.start(), end + 1, source.text[head.end() : end]


def _portable(assembly: str) -> str | None:
    if register := _LANE_REGISTER.fullmatch(assembly):
        return f"{register[2]} = rocm_env::{register[1]}()"
    return "__builtin_trap()" if re.fullmatch(r'\s*"\s*trap;\s*"\s*', assembly) else None


def blockers(source: Source) -> Iterator[Blocker]:
    """All that cannot work under HIP, whether it is live or not."""
    for start, _, assembly in _assembly(source):
        if _PTX.search(assembly) and not _portable(assembly):
            yield Blocker(start, "PTX", "Inline PTX runs on NVIDIA GPUs only.")
    for include in source.includes:
        for pattern, what in _HEADERS:
            if pattern.search(include.name):
                yield Blocker(include.start, "PTX", f"{include.name} is part of {what}.")
    special = {
        word for word in source.words if word.startswith(("__", "cudaGrid", "nvcuda"))
    } - source.own_macros
    for use in source.find(set(filter(_NVIDIA_BUILTIN.fullmatch, special))):
        yield Blocker(use.start(), "PTX", f"{use[0]} exists for NVIDIA GPUs only.")
    for use in source.find(set(filter(_DIRECTED_ROUNDING.fullmatch, special))):
        yield Blocker(
            use.start(), "NVHDR", f"{use[0]} rounds in a fixed direction, which HIP does not offer."
        )


def _is_sure_to_be_compiled(source: Source, project: Project, offset: int) -> bool:
    """A macro or a helper function does no harm until it is used."""
    directive = source.directive_at(offset)
    if source.under_hip.at(offset) != Live.YES or (directive and directive.name == "define"):
        return False
    helper = source.functions.helper_at(offset)
    return helper is None or project.word_counts[helper] > 1


def lane_register_reads(source: Source) -> list[int]:
    return [start for start, _, assembly in _assembly(source) if _LANE_REGISTER.fullmatch(assembly)]


def report_hazards(source: Source, project: Project) -> None:
    own_headers = {include.start for include, files in project.included[source.name].items() if files}
    for blocker in blockers(source):
        # The project's own mma.h is not NVIDIA's, and a vendored CUTLASS speaks for itself.
        if blocker.offset in own_headers and "CUTLASS" not in blocker.message:
            continue
        sure = _is_sure_to_be_compiled(source, project, blocker.offset)
        source.report(blocker.offset, blocker.kind, "refused" if sure else "look", blocker.message, REMEDY)
    for start, end, assembly in _assembly(source):
        is_statement = after(source.code, end).startswith(";") or source.directive_at(start)
        if is_statement and (statement := _portable(assembly)):
            source.replace(start, end, statement)
            source.report(start, "PTX", "mended", "PTX that reads the lane's number, or traps, becomes C++.")
    for use in source.find({word for word in source.words if word.startswith("__nv_") and _FP8.match(word)}):
        if source.is_live(use.start()):
            message = "fp8 keeps CUDA's encoding here, but torch on gfx942 stores the fnuz one."
            source.report(use.start(), "HALF", "look", message, "Test on each target that you ship for.")
            break
    for use in source.find({"cudaFuncAttributeMaxDynamicSharedMemorySize"}):
        size = re.match(r",\s*(\d{1,9})\s*\)", after(source.code, use.end()))
        if not size or int(size[1]) > 64 << 10:
            message = "A block has 64 KiB of shared memory at most on AMD GPUs (160 KiB on gfx950)."
            source.report(use.start(), "NVHDR", "look", message, "A launch that asks for more fails.")
