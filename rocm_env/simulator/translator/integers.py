"""Integer arithmetic. A register holds its value zero-extended to 32 or 64 bits."""

from __future__ import annotations

from collections.abc import Sequence

from rocm_env.simulator.translator.constants import signed
from rocm_env.simulator.translator.program import Program

BINARY = frozenset("add sub mul udiv sdiv urem srem shl lshr ashr and or xor".split())  # noqa: SIM905
_SIGNED = frozenset(("sdiv", "srem", "smin", "smax", "ashr", "slt", "sle"))
_OVERFLOWING = frozenset(("add", "sub", "mul", "shl")) | _SIGNED
_MIRRORED = {"ugt": "ult", "uge": "ule", "sgt": "slt", "sge": "sle"}

Bits = tuple[int, int]  # a register, and how many bits it holds


def width(bits: int) -> int:
    return 32 if bits <= 32 else 64


def _cut(program: Program, value: int, bits: int) -> int:
    if bits == width(bits):
        return value
    return program.compute(f"and{width(bits)}", value, program.constant(-1, bits))


def _spread_sign(program: Program, value: int, bits: int) -> int:
    if bits == width(bits):
        return value
    spare = program.constant(width(bits) - bits, bits if bits > 32 else 32)
    return program.compute(f"ashr{width(bits)}", program.compute(f"shl{width(bits)}", value, spare), spare)


def resize(program: Program, value: int, old: int, new: int, *, with_sign: bool = False) -> int:
    if old == new:
        return value
    if value in program.known:
        return program.constant(signed(program.known[value], old) if with_sign else program.known[value], new)
    with_sign &= new > old
    if with_sign:
        value = _spread_sign(program, value, old)
    if width(old) != width(new):
        value = program.compute("trunc" if new < old else "sext" if with_sign else "zext", value)
    return _cut(program, value, new) if with_sign or new < old else value


def binary(program: Program, operation: str, a: int, b: int, bits: int) -> int:
    if operation in _SIGNED:
        a = _spread_sign(program, a, bits)
        b = b if operation == "ashr" else _spread_sign(program, b, bits)
    result = program.compute(f"{operation}{width(bits)}", a, b)
    return _cut(program, result, bits) if operation in _OVERFLOWING else result


def with_constant(program: Program, operation: str, a: int, b: int, bits: int) -> int:
    if b == 0 and operation in ("add", "shl", "lshr", "ashr", "or"):
        return a
    return binary(program, operation, a, program.constant(b, width(bits)), bits)


def compare(program: Program, predicate: str, a: int, b: int, bits: int) -> int:
    if predicate in _MIRRORED:
        predicate, a, b = _MIRRORED[predicate], b, a
    if predicate in _SIGNED:
        a, b = _spread_sign(program, a, bits), _spread_sign(program, b, bits)
    return program.compute(f"{predicate}{width(bits)}", a, b)


def select(program: Program, condition: int, a: int, b: int, bits: int) -> int:
    return program.compute(f"select{width(bits)}", condition, a, b)


def regroup(program: Program, pieces: Sequence[Bits], sizes: Sequence[int], skip: int = 0) -> list[int]:
    """Cut the bits of `pieces`, lowest first, into registers of other sizes. Bits beyond them are zero."""
    results = []
    for size in sizes:
        result, start = None, -skip
        for register, bits in pieces:
            if start < size and start + bits > 0:
                part = resize(
                    program, with_constant(program, "lshr", register, max(-start, 0), bits), bits, size
                )
                part = with_constant(program, "shl", part, max(start, 0), size)
                result = part if result is None else binary(program, "or", result, part, size)
            start += bits
        results.append(program.constant(0, size) if result is None else result)
        skip += size
    return results
