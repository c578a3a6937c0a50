"""Keeps CUDA's warps 32 lanes wide on any hardware: a 64-lane wave runs two of them side by side."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set

from rocm_env.port.lexer import LONGEST_OPERAND, after, before, call_arguments, operand_start
from rocm_env.port.project import Project
from rocm_env.port.rules.nvidia_only import lane_register_reads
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
    | {"__lane_id", "__syncwarp", "coalesced_threads"}
    | {"__lanemask_lt", "__lanemask_gt", "__lanemask_eq"}
)
_TORCH_HELPERS = frozenset({"WARP_SHFL", "WARP_SHFL_UP", "WARP_SHFL_DOWN", "WARP_SHFL_XOR", "WARP_BALLOT"})
_CUB_CALLS = {"LaneId": "laneid", "WarpId": "warpid"} | {
    f"LaneMask{name.title()}": f"lanemask_{name}" for name in ("lt", "le", "gt", "ge")
}
# How many template arguments come before the width, whose default in hipCUB is the hardware's.
_CUB_CLASSES = {
    "WarpReduce": 1,
    "WarpScan": 1,
    "WarpExchange": 2,
    "WarpMergeSort": 2,
    "WarpLoad": 3,
    "WarpStore": 3,
}
_TORCH_REDUCTIONS = frozenset({"WarpReduceSum", "WarpReduceMax", "BlockReduceSum", "BlockReduceMax"})
_OTHERS = frozenset({"warpSize", "cudaDevAttrWarpSize", "CUB_PTX_WARP_THREADS"})
_ALL = MASKED | _UNMASKED | _TORCH_HELPERS | _TORCH_REDUCTIONS | _OTHERS | {*_CUB_CALLS, *_CUB_CLASSES}

# Host files get no header of ours, so what stands in for a query there has to be whole in itself.
_ATTRIBUTE_QUERY = "[](int* lanes, auto, int) { return *lanes = 32, hipSuccess; }"
_MIX_REMEDY = 'Test on a 64-lane target. To decide for the project, set warp = "logical" in rocm-env.toml.'


def keep_warp_width(project: Project, untouched: Set[str], choice: str) -> None:
    def matters(source: Source) -> bool:
        return source.name not in untouched and bool(
            source.words & (_ALL | TORCH_WIDTHS) or wave_names(source) or lane_register_reads(source)
        )

    groups = [list(filter(matters, group)) for group in project.groups(matters)]
    signs = [hardware_width_sign(group) for group in groups]
    on_device = [any(source.words & {"__global__", "__device__"} for source in group) for group in groups]
    device_signs = [sign for sign, device in zip(signs, on_device, strict=True) if device]
    for group, sign, device in zip(groups, signs, on_device, strict=True):
        if not device and device_signs:
            # Host code sizes launches for kernels that it does not include, so it goes the way they go.
            sign = next(filter(None, device_signs), None)
        if choice == "logical" or (choice == "auto" and not sign):
            _make_logical(group)
        else:
            _report_mix(group, sign)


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


def _make_logical(group: Sequence[Source]) -> None:
    own = {name for source in group for name in source.own_macros}
    for source in group:
        for use in source.find(_TORCH_HELPERS | _TORCH_REDUCTIONS | _CUB_CALLS.keys() | _CUB_CLASSES.keys()):
            spans = call_arguments(source.code, use.end())
            is_function = spans and after(source.code, spans[-1][1] + 1).startswith("{")
            if is_function or re.search(r"\b(?:struct|class)$", before(source.code, use.start())):
                own.add(use[0])
    has_member = any(
        re.match(r";|= *32 *;", after(source.code, use.end()))
        and before(source.code, use.start()).endswith("int")
        for source in group
        for use in source.find({"warpSize"})
    )
    for source in group:
        for use in source.find((MASKED | _UNMASKED | _TORCH_HELPERS) - own):
            _replace(
                source, *use.span(), f"rocm_env_{use[0].lstrip('_')}", "MASK" if use[0] in MASKED else "WAVE"
            )
        if "warpSize" not in own:
            _fix_warp_size(source, has_member)
        for start, end in () if "C10_WARP_SIZE" in own else torch_width_uses(source):
            if not ((directive := source.directive_at(start)) and "if" in directive.name):
                _replace(source, start, end, "32")
        _fix_libraries(source, own)


def _replace(source: Source, start: int, end: int, text: str, kind: str = "WAVE") -> None:
    source.replace(start, end, text)
    what = "Masks address" if kind == "MASK" else "Lane numbers, widths and votes refer to"
    source.report(start, kind, "mended", f"{what} a warp of 32 lanes, on 64-lane hardware too.")


def _is_whole_operand(code: str, start: int, end: int) -> bool:
    """A walk backwards stops short at a template's arguments, as in `static_cast<T*>(p)->warpSize`."""
    operand = code[start:end]
    return (
        len(operand) < LONGEST_OPERAND
        and not operand.lstrip().startswith((".", "->"))
        and not (operand.startswith(("(", "::")) and code.endswith(">", 0, start))
        and sum(map(operand.count, "([")) == sum(map(operand.count, ")]"))
    )


def _fix_warp_size(source: Source, has_own_member: bool) -> None:
    """The built-in variable and the device's property become 32. The project's own are only renamed."""
    for use in source.find({"warpSize"}):
        if after(source.code, use.end()).startswith((".", "->", "(", "[")):
            continue  # no number
        is_member = before(source.code, use.start()).endswith((".", "->"))
        start = operand_start(source.code, use.end()) if is_member else use.start()
        operand = source.code[start : use.start()]
        if not is_member or (has_own_member and "prop" not in operand.lower()):
            _replace(source, *use.span(), "rocm_env_warpSize")
        elif not _is_whole_operand(source.code, start, use.end()):
            source.report(
                use.start(), "WAVE", "look", "This reads the hardware's wave size, not 32.", _MIX_REMEDY
            )
        elif not operand.startswith("(void)") and not re.match("=[^=]", after(source.code, use.end())):
            _replace(source, start, start, "((void)")
            _replace(source, use.end(), use.end(), ", 32)")


def _fix_libraries(source: Source, own: Set[str]) -> None:
    for use in source.find({"cudaDeviceGetAttribute"}):
        spans = call_arguments(source.code, use.end())
        if len(spans) == 3 and source.code[slice(*spans[1])].strip() == "cudaDevAttrWarpSize":
            _replace(source, *use.span(), f"({_ATTRIBUTE_QUERY})")
    for use in source.find({"CUB_PTX_WARP_THREADS"} - own):
        _replace(source, *use.span(), "32")
    for use in source.find(_CUB_CALLS.keys() - own):
        if source.code.endswith("cub::", 0, use.start()) and not source.code.endswith(
            "hipcub::", 0, use.start()
        ):
            _replace(source, use.start() - len("cub::"), use.end(), f"rocm_env::{_CUB_CALLS[use[0]]}")
    for use in source.find(_CUB_CLASSES.keys() - own):
        spans = call_arguments(source.code, use.end(), "<")
        if len(spans) == _CUB_CLASSES[use[0]]:
            _replace(source, spans[-1][1], spans[-1][1], ", 32")
        elif len(spans) == 2 and _CUB_CLASSES[use[0]] == 3:
            algorithm = f"hipcub::WARP_{use[0].removeprefix('Warp').upper()}_DIRECT"
            _replace(source, spans[-1][1], spans[-1][1], f", {algorithm}, 32")
    for use in source.find(_TORCH_REDUCTIONS - own):
        message = f"torch's {use[0]} spans the hardware's wave, in code that is written for 32 lanes."
        source.report(use.start(), "WAVE", "look", message, "Test on a 64-lane target.")
