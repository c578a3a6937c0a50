"""The operands of every form, as bit patterns. A change here outdates the recording."""

import math
import random
import struct
from functools import cache

BLOCKS, THREADS = 3, 160  # five warps, so the last has a 64-lane wave to itself
LANES = BLOCKS * THREADS
CORE = 20  # the first values of a type, which two operands take in every combination

FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52, "e4m3": 3, "e5m2": 2}
WIDTHS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64, "e4m3": 8, "e5m2": 8}


def encode(type_, value):
    """Exact for the values that the type has, which for fp8 are all that it is given."""
    if type_ == "e4m3":
        half = encode("f16", value / 256)
        return half >> 8 & 0x80 | half >> 7 & 0x7F if math.isfinite(value) else 0x7F
    code = {"f16": "e", "e5m2": "e", "f64": "d"}.get(type_, "f")
    try:
        packed = struct.pack(f"<{code}", float(value))
    except OverflowError:
        return encode(type_, math.copysign(math.inf, value))
    return int.from_bytes(packed, "little") >> (8 * len(packed) - WIDTHS[type_])


def decode(type_, bits):
    code = {"f16": "e", "f64": "d"}.get(type_, "f")
    return struct.unpack(
        f"<{code}", (bits << 16 * (type_ == "bf16")).to_bytes(struct.calcsize(code), "little")
    )[0]


def _floats(type_, generator):
    width, fraction = WIDTHS[type_], FRACTION_BITS[type_]
    sign, normal = 1 << width - 1, 1 << fraction
    one, infinity = encode(type_, 1), encode(type_, math.inf)
    core = [encode(type_, x) for x in (0.0, -0.0, 1, -1, math.inf, -math.inf, 3, -0.1, 0.5, 1e-3, 100.25)]
    core += [infinity + 1, sign | infinity | normal >> 1, infinity - 1, sign | infinity - 2]
    core += [1, sign | normal - 1, normal, one + 1, one - 1]
    edges = [0.75, 1.5, 2.5, 3.5, 17, 19, 127.5, 128.5, 255.5, 448, 464, 480, 32767.5, 32768.5, 57344, 61440]
    edges += [65504, 65519, 65520, 65535.5, 2**-6, 2**-9, 2**-10, 3 * 2**-10, 2**-14, 2**-17, 2**-24, 2**-25]
    edges += [2**31 - 0.5, 2**31, 2**32, 2**63, 2**64, 2**23 + 1, 2**-126, 2**-127, 2**-134, 2**-150, 2**127]
    edges += [1 + steps * 2.0**-bits for bits in (8, 11, 24) for steps in (1, 3)]
    bits = [(encode(type_, edge) + step) % sign for edge in edges for step in (-1, 0, 1)]
    rest = [each | negative for each in bits for negative in (0, sign)]
    while len(rest) < LANES - CORE:
        rest.append(encode(type_, generator.uniform(-1, 1) * 2.0 ** generator.randrange(-4, 5)))
    return core + rest


def _integers(width, generator):
    top = 1 << width - 1
    core = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 257, -1, -7, top - 1, top]
    core += [0x7F80FF017F80FF01, 0x80007FFF80F0A5C3]
    rest = [
        sign * ((1 << bit) + step) for bit in range(2, width, 3) for step in (-1, 1, 3) for sign in (1, -1)
    ]
    rest += [
        127,
        128,
        255,
        -128,
        -129,
        32767,
        32768,
        65519,
        65520,
        2049,
        2051,
        2**24 + 1,
        2**24 + 3,
        2**53 + 1,
    ]
    while len(rest) < LANES - CORE:
        rest.append(generator.getrandbits(width) >> generator.choice([0, 0, width // 2, width - 6]))
    return [value % (2 * top) for value in core + rest]


@cache
def _values(type_):
    generator = random.Random(type_)
    if type_ in ("e4m3x2", "e5m2x2"):
        return [lane % 256 | (lane * 7 + 3) % 256 << 8 for lane in range(LANES)]
    if type_.endswith("x2"):
        low = _values(type_[:-2])
        high = [low[(index * 7 + 2) % CORE] for index in range(CORE)] + low[: CORE - 1 : -1]
        return [a | b << 16 for a, b in zip(low, high, strict=True)]
    if type_ in WIDTHS:
        return _floats(type_, generator)
    if type_ == "pred":
        return [generator.getrandbits(1) for _ in range(LANES)]
    return _integers(min(max(16, int(type_[1:])), 64), generator)


@cache
def column(type_, position, is_alone):
    """What each lane passes as the operand at this position. The only operand meets every value."""
    values, generator = _values(type_), random.Random(f"{type_} {position}")
    if is_alone:
        return tuple(values)
    crossed = [
        values[(lane % CORE, lane // CORE, generator.randrange(2 * CORE))[min(position, 2)]]
        for lane in range(CORE * CORE)
    ]
    return (*crossed, *(generator.choice(values[-150:]) for _ in range(LANES - len(crossed))))


def _matrix_element(type_, role, block, generator):
    """All sums are exact, so their order cannot matter. Block 1 has subnormals, and block 2 infinities."""
    value = generator.randrange(-3, 4)
    if block == 1:
        least = 2.0 ** {"f16": -24, "bf16": -133, "e4m3": -9, "e5m2": -16, "f32": -136, "f64": -1074}[type_]
        value *= {"a": least, "b": 2.0**100 if WIDTHS[type_] > 8 and type_ != "f16" else 64, "c": 0}[role]
    elif block == 2 and generator.random() < 0.004:
        value = generator.choice([math.inf, -math.inf, math.nan])
    return encode(type_, value + 0.0)


@cache
def matrix_column(type_, role, register):
    """One register of A, B or C."""
    generator = random.Random(f"{type_} {role} {register}")
    element, _, count = type_.partition("x")
    if element == "s32":
        return tuple(generator.choice([0, 5, 2**31 - 9, 2**31 + 9, 2**32 - 70]) for _ in range(LANES))
    if element == "tf32":  # the low 13 bits must not count
        words = matrix_column("f32", role, register)
        return tuple(word | generator.getrandbits(13) * (~word >> 23 & 0xFF > 0) for word in words)
    if element not in WIDTHS:
        return tuple(generator.getrandbits(32) for _ in range(LANES))
    return tuple(
        sum(
            _matrix_element(element, role, lane // THREADS, generator) << index * WIDTHS[element]
            for index in range(int(count or 1))
        )
        for lane in range(LANES)
    )


@cache
def sparsity_column():
    generator = random.Random("sparsity")
    pairs = [first | second << 2 for first in range(4) for second in range(first + 1, 4)]
    return tuple(sum(generator.choice(pairs) << 4 * index for index in range(8)) for _ in range(LANES))
