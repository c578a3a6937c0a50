"""Translates one kernel."""

from __future__ import annotations

import re

from rocm_env.simulator.translator.constants import Variables
from rocm_env.simulator.translator.functions import Inlined
from rocm_env.simulator.translator.integers import with_constant
from rocm_env.simulator.translator.memory import load_value
from rocm_env.simulator.translator.module import Function
from rocm_env.simulator.translator.scope import KernelState, Value
from rocm_env.simulator.translator.types import round_up

_THREAD_LIMIT = re.compile(r'"amdgpu-flat-work-group-size"="\d+,(\d+)"')


def _translate(function: Function, kernel: KernelState) -> list[str]:
    """Fills in `kernel`, and returns the lines that describe its arguments."""
    program, arguments, lines, end = kernel.program, [], [], 0
    base = program.compute("arguments")
    program.argument_pointers.add(base)
    for parameter in function.parameters:
        type_ = parameter.content or parameter.type
        offset = round_up(end, (parameter.alignment if parameter.content else 0) or type_.alignment)
        end = offset + type_.size
        lines.append(f"argument {offset} {type_.size}")
        if parameter.content:
            arguments.append(Value(parameter.type, [with_constant(program, "add", base, offset, 64)]))
            program.argument_pointers.add(arguments[-1].register)
        else:
            arguments.append(load_value(program, "global", base, type_, offset))
    kernel.implicit_offset = round_up(end, 8)
    Inlined(kernel, function).translate(arguments)
    return lines


def translate_kernel(variables: Variables, name: str, wave_size: int) -> list[str]:
    """The lines that runtime/modules.cpp reads."""
    function = variables.module.function(name)
    kernel = KernelState(variables, wave_size)
    lines = _translate(function, kernel)
    if kernel.dynamic_shared_alignment and kernel.shared_bytes:
        # Dynamic shared memory follows the static, whose size is known only now.
        start = round_up(kernel.shared_bytes, kernel.dynamic_shared_alignment)
        kernel = KernelState(
            variables,
            wave_size,
            shared_bytes=start,
            shared_offsets=kernel.shared_offsets,
            dynamic_shared_start=start,
        )
        lines = _translate(function, kernel)
    limit = _THREAD_LIMIT.search(function.attributes)
    sizes = (kernel.implicit_offset, limit[1] if limit else 1024, kernel.shared_bytes, kernel.private_bytes)
    return [*lines, "sizes " + " ".join(map(str, sizes)), *kernel.program.lines()]
