"""Keeps CUDA's warps 32 lanes wide on any hardware: a 64-lane wave runs two of them side by side."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set

from rocm_env.port.lexer import call_arguments
from rocm_env.port.project import Project
from rocm_env.port.rules.nvidia_only import lane_register_reads
from rocm_env.port.rules.pasting import pastings
from rocm_env.port.rules.warp_libraries import (
    CUB_NAMES,
    TORCH_NAMES,
    declare_32_lane_cub,
    own_definitions,
    use_32_lane_libraries,
)
from rocm_env.port.rules.warp_width import (
    MASKED,
    TORCH_WIDTHS,
    hardware_width_sign,
    torch_width_uses,
    wave_names,
)
from rocm_env.port.source import Source

_UNMASKED = frozenset(
    {"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all", "__activemask"}
    | {"__lane_id", "__syncwarp"}
    | {"__lanemask_lt", "__lanemask_gt", "__lanemask_eq"}
)
_TORCH_HELPERS = frozenset({"WARP_SHFL", "WARP_SHFL_UP", "WARP_SHFL_DOWN", "WARP_SHFL_XOR", "WARP_BALLOT"})
_OTHERS = frozenset(
    {"warpSize", "cudaDevAttrWarpSize", "CU_DEVICE_ATTRIBUTE_WARP_SIZE", "CUB_PTX_WARP_THREADS"}
)
_ALL = MASKED | _UNMASKED | _TORCH_HELPERS | _OTHERS | CUB_NAMES | TORCH_NAMES
# As in include/rocm_env/pasted_names.h.
_PASTABLE = MASKED | {name for name in _UNMASKED if not name.startswith("__lane")}
_MIX_REMEDY = 'Test on a 64-lane target. To decide for the project, set warp = "logical" in rocm-env.toml.'


def keep_warp_width(project: Project, untouched: Set[str], choice: str) -> set[str]:
    """Returns the files that have to do with warps and follow the hardware's width."""

    def matters(source: Source) -> bool:
        return source.name not in untouched and bool(
            source.words & (_ALL | TORCH_WIDTHS | {"cub", "cuda_utils"})
            or wave_names(source)
            or lane_register_reads(source)
            or any(each.prefix.startswith("__") for each in pastings(source))
        )

    by_hardware: set[str] = set()
    whole_groups = list(project.groups(matters))
    groups = [list(filter(matters, group)) for group in whole_groups]
    signs = [hardware_width_sign(group) for group in groups]
    on_device = [any(source.words & {"__global__", "__device__"} for source in group) for group in groups]
    device_signs = [sign for sign, device in zip(signs, on_device, strict=True) if device]
    for whole, group, sign, device in zip(whole_groups, groups, signs, on_device, strict=True):
        if not device and device_signs:
            # Host code sizes launches for kernels that it does not include, so it goes the way they go.
            sign = next(filter(None, device_signs), None)
        if choice == "logical" or (choice == "auto" and not sign):
            if "cub" in _make_logical(group, project):
                reached = project.reached_from(source.name for source in whole) - set(untouched)
                declare_32_lane_cub([project.sources[name] for name in sorted(reached)], project)
        else:
            _report_mix(group, sign)
            by_hardware.update(source.name for source in group)
    return by_hardware


def _report_mix(group: Sequence[Source], sign: tuple[Source, int] | None) -> None:
    where = f" ({sign[0].name}:{sign[0].line(sign[1])})" if sign else ""
    if sign:
        sign[0].report(
            sign[1], "WAVE", "mended", "Code that follows the hardware's wave size is left as it is."
        )
    for source in group:
        for offset in lane_register_reads(source):
            message = f"This PTX counts lanes up to 32, in code that follows the wave size{where}."
            source.report(offset, "WAVE", "look", message, _MIX_REMEDY)
        for use in source.find(MASKED - source.own_macros):
            spans = call_arguments(source.code, use.end())
            mask = source.code[slice(*spans[0])] if spans else ""
            if not source.is_for_rocm(use.start()) and not re.search(r"[fF]{16}|[uU][lL]{2}|64", mask):
                message = (
                    f"A 32-bit mask keeps {use[0]} to 32 lanes, in code that follows the wave size{where}."
                )
                source.report(use.start(), "WAVE", "look", message, _MIX_REMEDY)


def _make_logical(group: Sequence[Source], project: Project) -> set[str]:
    """Returns the libraries whose 32-lane versions it has put in."""
    own = {name for source in group for name in source.own_macros} | own_definitions(group, _TORCH_HELPERS)
    for source in group:
        for use in source.find((MASKED | _UNMASKED | _TORCH_HELPERS | {"warpSize"}) - own):
            kind = "MASK" if use[0] in MASKED else "WAVE"
            _replace(source, *use.span(), f"rocm_env_{use[0].lstrip('_')}", kind)
        for use in source.find({"CUB_PTX_WARP_THREADS"} - own):
            _replace(source, *use.span(), "32")
        for start, end in () if "C10_WARP_SIZE" in own else torch_width_uses(source):
            if not ((directive := source.directive_at(start)) and "if" in directive.name):
                _replace(source, start, end, "32")
        for pasting in pastings(source):
            is_wrapped = source.code.endswith("ROCM_ENV_PASTED(", 0, pasting.start)
            is_open = pasting.prefix.startswith("__") and pasting.prefix not in _UNMASKED and not is_wrapped
            if is_open and pasting.may_give(_PASTABLE - own, project.word_counts.keys()):
                _replace(source, pasting.start, pasting.start, "ROCM_ENV_PASTED(")
                _replace(source, pasting.end, pasting.end, ")")
    changed = use_32_lane_libraries(group, own)
    for source, offset, _ in changed:
        _report_logical(source, offset)
    return {library for *_, library in changed}


def _replace(source: Source, start: int, end: int, text: str, kind: str = "WAVE") -> None:
    source.replace(start, end, text)
    _report_logical(source, start, kind)


def _report_logical(source: Source, offset: int, kind: str = "WAVE") -> None:
    what = "Masks address" if kind == "MASK" else "Lane numbers, widths and votes refer to"
    source.report(offset, kind, "mended", f"{what} a warp of 32 lanes, on 64-lane hardware too.")
