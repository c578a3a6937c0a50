"""The inputs of every case, as bit patterns. A change here outdates the recordings that use it."""

import math
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

LANES = 256
CORE = 12  # the first values of each kind, which two arguments take in every combination
INF, NAN = math.inf, math.nan


def _pack(code, value):
    try:
        return int.from_bytes(struct.pack(f"<{code}", value), "little")
    except OverflowError:
        return _pack(code, math.copysign(INF, value))


def _unpack(code, bits):
    return struct.unpack(f"<{code}", bits.to_bytes(struct.calcsize(code), "little"))[0]


@dataclass(frozen=True)
class Format:
    width: int
    fraction: int
    encode: Callable
    decode: Callable


FORMATS = {
    "f16": Format(16, 10, lambda x: _pack("e", x), lambda bits: _unpack("e", bits)),
    "bf16": Format(16, 7, lambda x: _pack("f", x) >> 16, lambda bits: _unpack("f", bits << 16)),
    "f32": Format(32, 23, lambda x: _pack("f", x), lambda bits: _unpack("f", bits)),
    "f64": Format(64, 52, lambda x: _pack("d", x), lambda bits: _unpack("d", bits)),
}


@dataclass(frozen=True)
class Kind:
    type: str  # in C++
    values: list  # bit patterns
    decode: Callable


def _filled(values, draw):
    """As many values as there are lanes beyond the core's combinations."""
    values, generator = list(dict.fromkeys(values)), random.Random(1)
    while len(values) < CORE + LANES - CORE * CORE:
        values.append(draw(generator))
    return values


def _floats(type_, name):
    form = FORMATS[name]
    infinity, sign = form.encode(INF), 1 << (form.width - 1)
    core = [*map(form.encode, (0.0, -0.0, 1, -1, INF, -INF, NAN, 2.5, -0.75, 3)), infinity - 1, 1]
    numbers = [0.5, -0.5, 0.75, 1.5, -1.5, -2.5, 3.5, 2, -2, 0.1, 1 / 3, 10, -10, 100.25, -100.25, 1e-3]
    numbers += [math.pi, math.pi / 2, 127.5, -128.5, 255.5, 300, 32767.5, -32768.5, 65504, 88.5, -95]
    # Ties and limits of the 8-bit formats.
    numbers += [17, 19, 448, 464, 480, 57344, 61440, 2**-10, 3 * 2**-10, 2**-17]
    if name != "f16":
        numbers += [65520, 65536, 2**31, -(2**31), 2**32, 2**63, -(2**63), 2**64, -1e20, 1e-20]
        numbers += [2**-25, 3 * 2**-25, 1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, -1 - 3 * 2**-8, 2**23 + 1]
    if name == "f64":  # a second rounding gets these wrong
        numbers += [tie + 2**-40 for tie in (1 + 2**-24, 1 + 2**-11, 1 + 2**-8, 17)]
        numbers += [1e300, 1e-300, 1e-40, 2**31 - 0.5, 1 + 2**-24, 2**-134 + 2**-170]
    least_normal, one = 1 << form.fraction, form.encode(1)
    edges = [sign | 1, least_normal - 1, least_normal, sign | (infinity - 1), one + 1, one - 1]
    edges += [form.encode(0.5) - 1, sign | form.encode(NAN)]

    def draw(generator):
        return form.encode((generator.random() * 2 - 0.8) * 2 ** int(generator.random() * 9 - 2))

    return Kind(type_, _filled([*core, *edges, *map(form.encode, numbers)], draw), form.decode)


def _moderate(type_, name, low, high):
    form = FORMATS[name]
    values = _filled([], lambda generator: form.encode(low + (high - low) * generator.random()))
    return Kind(type_, values, form.decode)


def _pairs(type_, part):
    core, rest = part.values[:CORE], part.values[CORE:]
    highs = [core[index] for index in (0, 2, 9, 7, 4, 8, 3, 6, 1, 9, 5, 11)] + rest[37:] + rest[:37]
    values = [low | high << 16 for low, high in zip(part.values, highs, strict=True)]
    return Kind(type_, values, lambda bits: (part.decode(bits & 0xFFFF), part.decode(bits >> 16)))


def _decoder(width, signed):
    return lambda bits: bits - (bits >> (width - 1) << width) if signed else bits


def _integers(type_, width, signed):
    top, mask = 1 << (width - 1), (1 << width) - 1
    core = [0, 1, -1, 2, -7, top - 1, top, top + 1, 31, 32, 0x7F80FF017F80FF01, 0x80007FFF80007FFF]
    edges = [33, 63, 64, 127, 128, 255, 257, 259, 2049, 2051, -4099, 65504, 65519, 65520, 70000, -70000]
    edges += [2**23, 2**24 + 1, 2**24 + 3, -(2**24) - 1, 2**30 + 2**22 + 1, 2**53 + 1, 2**62 + 2**54 + 1]
    edges += [0x80808080, 0x7F7F7F7F, 0x80008000, 0x7FFF7FFF, 0xFF00FF00, 0x01020304]

    def draw(generator):
        return generator.getrandbits(width) >> int(generator.random() * 1.4) * (width // 2)

    values = [value & mask for value in core] + _filled([value & mask for value in edges], draw)[:-CORE]
    return Kind(type_, values, _decoder(width, signed))


def _between(low, high):
    values = [(low + index * 7 % (high - low + 1)) & 0xFFFFFFFF for index in range(LANES)]
    return Kind("int", values, _decoder(32, True))


KINDS = {
    "float": _floats("float", "f32"),
    "double": _floats("double", "f64"),
    "half": _floats("__half", "f16"),
    "bfloat16": _floats("__nv_bfloat16", "bf16"),
    "moderate float": _moderate("float", "f32", -3, 3),
    "moderate double": _moderate("double", "f64", -3, 3),
    "0..31": _between(0, 31),
    "0..40": _between(0, 40),
    "0..255": _between(0, 255),
    "-40..40": _between(-40, 40),
    "bool": Kind("bool", [index * index // 3 % 2 for index in range(LANES)], bool),
    "char": _integers("char", 8, True),
    "signed char": _integers("signed char", 8, True),
    "unsigned char": _integers("unsigned char", 8, False),
    "short": _integers("short", 16, True),
    "unsigned short": _integers("unsigned short", 16, False),
    "int": _integers("int", 32, True),
    "unsigned": _integers("unsigned", 32, False),
    "long": _integers("long", 64, True),
    "unsigned long": _integers("unsigned long", 64, False),
    "long long": _integers("long long", 64, True),
    "unsigned long long": _integers("unsigned long long", 64, False),
}
KINDS["half2"] = _pairs("__half2", KINDS["half"])
KINDS["bfloat162"] = _pairs("__nv_bfloat162", KINDS["bfloat16"])


@cache
def column(kind, position):
    """What each lane passes as the argument at this position."""
    values = KINDS[kind].values
    core, rest = values[:CORE], values[CORE:][: LANES - CORE * CORE]
    across, down = ((1, 0), (0, 1), (1, 5), (5, 1))[position]
    crossed = [core[(across * x + down * y) % CORE] for y in range(CORE) for x in range(CORE)]
    stride = (1, 37, 59, 83)[position]
    return crossed + [rest[(index * stride + position) % len(rest)] for index in range(len(rest))]
