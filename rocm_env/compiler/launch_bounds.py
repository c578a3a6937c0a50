"""Tells a matrix kernel the block sizes that the file's host code launches it with, where they are constants.

Without launch bounds clang plans for 1,024 threads, which leaves too few registers for the sums.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from rocm_env.compiler.ir_text import FUNCTION, split_list
from rocm_env.compiler.nvcc_meaning.control_flow import Function

WHOLE_WAVES = '"rocm-env-whole-waves"'  # an attribute: no launch has an odd number of warps

_UNBOUNDED = '"amdgpu-flat-work-group-size"="1,1024"'
_UNKNOWN = 1025  # threads
# Fewer would free no more registers, and another file may launch the kernel with a few more.
_LEAST_BOUND = 256
_KERNEL = re.compile(r"^(define [^@\n]*amdgpu_kernel [^@\n]*(@[\w.$]+)\(.* )(#\d+)", re.MULTILINE)
_GROUP = re.compile(r"^attributes (#\d+) = (.*)", re.MULTILINE)
_CALL = re.compile(r"\b(?:call|invoke) [^@]*(@[\w.$]+)\((.*)\)")
_HANDLE = re.compile(r"^(@[\w.$]+) = .*\bconstant ptr (@\w*__device_stub__[\w.$]*)", re.MULTILINE)
_ONLY_ASKS = re.compile(r"@(?:__hipRegisterFunction|hipFunc[GS]et|hipOccupancy)")


def _threads(arguments: list[str]) -> int:
    """Of a dim3, which is passed as an i64 with x and y, and an i32."""
    xy, z = (argument.rpartition(" ")[2] for argument in arguments)
    return int(xy) % 2**32 * (int(xy) >> 32) * int(z) if xy.isdigit() and z.isdigit() else _UNKNOWN


def _configured_threads(function: Function, block: str, end: int) -> int:
    """Those of the `<<<>>>` that leads to this line."""
    for _ in function.blocks:
        for line in reversed(function.blocks[block][:end]):
            if (call := _CALL.search(line)) and call[1] == "@__hipPushCallConfiguration":
                return _threads(split_list(call[2])[2:4])
        if len(function.predecessors[block]) != 1:
            break
        block = function.predecessors[block][0]
        end = len(function.blocks[block])
    return _UNKNOWN


def _uses(body: str, kernels: dict[str, str]) -> Iterator[tuple[str, int]]:
    """Each mention of a kernel, with the threads that it may be launched with there."""
    function = Function(body)
    for block, lines in function.blocks.items():
        for index, line in enumerate(lines):
            call = _CALL.search(line)
            for name in (name for name in re.findall(r"@[\w.$]+", line) if name in kernels):
                if call and call[1] in (name, "@hipLaunchKernel"):
                    yield kernels[name], _configured_threads(function, block, index)
                elif not (call and _ONLY_ASKS.match(call[1])):
                    yield kernels[name], _UNKNOWN


def launched_threads(host: str) -> dict[str, set[int]]:
    """For each kernel. `host` is optimised IR, where a kernel goes by its own name or its stub's."""
    handles = _HANDLE.findall(host)
    kernels = {name: handle for handle, stub in handles for name in (handle, stub)}
    threads: dict[str, set[int]] = defaultdict(set)
    for head, body in FUNCTION.findall(host):
        if "__device_stub__" not in head and not kernels.keys().isdisjoint(re.findall(r"@[\w.$]+", body)):
            for kernel, count in _uses(body, kernels):
                threads[kernel].add(count)
    variables = "\n".join(
        line for line in host.split("\n") if line.startswith("@") and "llvm.offload" not in line
    )
    in_tables = {name for name, count in Counter(re.findall(r"@[\w.$]+", variables)).items() if count > 1}
    return {kernel: counts for kernel, counts in threads.items() if kernel not in in_tables}


def with_launch_bounds(module: str, threads: dict[str, set[int]]) -> str:
    groups = dict(_GROUP.findall(module))
    added: list[str] = []

    def bounded(kernel: re.Match[str]) -> str:
        counts = threads.get(kernel[2], {_UNKNOWN})
        if max(counts) >= _UNKNOWN:
            return kernel[0]
        bounds = _UNBOUNDED.replace("1024", str(max(*counts, _LEAST_BOUND)))
        whole = "" if any(count % 64 for count in counts) else f" {WHOLE_WAVES}"
        group = f"#{len(groups) + len(added)}"
        added.append(f"attributes {group} = {{{whole}{groups[kernel[3]][1:].replace(_UNBOUNDED, bounds)}\n")
        return kernel[1] + group

    return _KERNEL.sub(bounded, module) + "".join(added)
