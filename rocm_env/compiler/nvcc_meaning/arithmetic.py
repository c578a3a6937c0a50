"""Gives shifts and float-to-integer conversions NVIDIA's results, before the optimiser can assume others."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import partial

# Without this, clang folds a conversion that is out of range into an undefined value.
FRONT_END_FLAGS = ("-fno-strict-float-cast-overflow",)

_DEFINITION = "\ndefine "
# AMD's device libraries come optimised, and keep their own counts and conversions in range.
_DEVICE_LIBRARY = re.compile(r"[^@\n]*@__oc[mk]l")
_SHIFT = re.compile(
    r"\n  (?P<result>%\S+) = (?P<operation>shl|lshr|ashr)(?: nuw| nsw| exact)* i(?P<width>32|64) "
    r"(?P<value>[^,(\n]+), (?P<count>%[^,\s]+|-?\d+)(?P<place>, !dbg !\d+)?"
)
_CONVERSION = re.compile(
    r"\n  (?P<result>%\S+) = (?:tail )?call (?:noundef )?i(?P<width>8|16|32|64) "
    r"@llvm\.(?P<operation>fpto[su]i)\.sat\.i\d+\.f(?P<source>32|64)\((?P<argument>[^)\n]+)\)"
    r"(?: #\d+)?(?P<place>, !dbg !\d+)?"
)
_FLOAT_TYPES = {"32": "float", "64": "double"}


def _instructions(found: re.Match[str], *lines: str) -> str:
    return "".join(f"\n  {line}{found['place'] or ''}" for line in lines)


def _clamped_shift(names: Iterator[str], found: re.Match[str]) -> str:
    """NVIDIA shifts every bit out; AMD takes the count modulo the width."""
    result, operation, value, count = found.group("result", "operation", "value", "count")
    width, type_ = int(found["width"]), f"i{found['width']}"
    if count.isdigit() and int(count) < width:
        return found[0]
    fits, part = next(names), next(names)
    check = f"{fits} = icmp ult {type_} {count}, {width}"
    if operation == "ashr":
        clamp = f"{part} = select i1 {fits}, {type_} {count}, {type_} {width - 1}"
        return _instructions(found, check, clamp, f"{result} = ashr {type_} {value}, {part}")
    shift = f"{part} = {operation} {type_} {value}, {count}"
    return _instructions(found, check, shift, f"{result} = select i1 {fits}, {type_} {part}, {type_} 0")


def _nvidia_conversion(names: Iterator[str], declarations: set[str], found: re.Match[str]) -> str:
    """Types under 32 bits wrap what saturated at 32. With 64 bits on either side, NaN gives the top bit."""
    result, operation, source, argument = found.group("result", "operation", "source", "argument")
    width, float_type = int(found["width"]), _FLOAT_TYPES[source]
    if width == 32 and source == "32":
        return found[0]
    value, wide = argument.split()[-1], next(names)
    function = f"i{max(width, 32)} @llvm.{operation}.sat.i{max(width, 32)}.f{source}"
    declarations.add(f"declare {function}({float_type})")
    convert = f"{wide} = call {function}({float_type} {value})"
    if width < 32:
        return _instructions(found, convert, f"{result} = trunc i32 {wide} to i{width}")
    is_nan = next(names)
    return _instructions(
        found,
        convert,
        f"{is_nan} = fcmp uno {float_type} {value}, {value}",
        f"{result} = select i1 {is_nan}, i{width} {-(1 << width - 1)}, i{width} {wide}",
    )


def with_nvidia_arithmetic(module: str) -> str:
    """`module` is unoptimised IR, as text."""
    names = (f"%nvcc.{number}" for number in itertools.count())
    declarations: set[str] = set()

    def rewritten(function: str) -> str:
        if _DEVICE_LIBRARY.match(function):
            return function
        if " shl " in function or "shr " in function:
            function = _SHIFT.sub(partial(_clamped_shift, names), function)
        if "@llvm.fpto" in function:
            function = _CONVERSION.sub(partial(_nvidia_conversion, names, declarations), function)
        return function

    start, *functions = module.split(_DEFINITION)
    body = _DEFINITION.join([start, *map(rewritten, functions)])
    return body + "".join(f"{line}\n" for line in sorted(declarations) if f"\n{line}" not in module)
