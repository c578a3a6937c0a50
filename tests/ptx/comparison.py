"""What is kept of an NVIDIA GPU's results, and when ours count as the same."""

import hashlib
import math
import re
from array import array
from pathlib import Path

from ptx.inputs import FRACTION_BITS, LANES, WIDTHS, decode, encode

FOLDER = Path(__file__).parent
RECORDING = FOLDER / "recorded.json.xz"


def is_approximate(case):
    return bool(re.search(r"\.(approx|full)\b", case.name))


def _without_payload(type_, bits):
    element, _, count = type_.partition("x")
    if count:
        return _without_payload(element, bits & 0xFFFF) | _without_payload(element, bits >> 16 & 0xFFFF) << 16
    size = (1 << WIDTHS[element] - 1) - 1
    return size if bits & size > encode(element, math.inf) else bits


def words(case, data):
    """Which NaN comes out is left open for f64, for atomics and for matrix products."""
    values = list(array("Q", data))
    for index, (_, type_) in enumerate(case.results):
        is_open = type_ == "f64" or case.name.startswith(("atom", "red", "mma"))
        if is_open and type_.partition("x")[0] in WIDTHS:
            span = slice(index * LANES, (index + 1) * LANES)
            values[span] = [_without_payload(type_, bits) for bits in values[span]]
    return values


def entry(case, data):
    """The values of an approximate form, and a digest of the others'."""
    values = words(case, data)
    return values if is_approximate(case) else hashlib.sha256(array("Q", values)).hexdigest()[:12]


def _is_close(name, type_, argument, got, expected):
    """Within the error that PTX allows NVIDIA's GPU, and as much again for ours."""
    if type_.endswith("x2"):
        halves = ([bits >> shift & 0xFFFF for bits in (argument, got, expected)] for shift in (0, 16))
        return all(_is_close(name, type_[:-2], *half) for half in halves)
    x, ours, theirs = (decode(type_, bits) for bits in (argument, got, expected))
    if got == expected or math.isnan(ours) or math.isnan(theirs):
        return got == expected
    if name.startswith(("sin", "cos")):
        return abs(ours - theirs) <= 2**-19 * max(1, abs(x))
    if name.startswith("lg2") and abs(ours - theirs) <= 2**-21:
        return True
    last_bit = {"tanh": 12, "rcp": 32, "rsqrt": 32}.get(name.partition(".")[0], 0)
    is_coarse = name in ("tanh.approx.f32", "rcp.approx.ftz.f64", "rsqrt.approx.ftz.f64")
    return abs(got - expected) <= (2 << last_bit if is_coarse else 4 if FRACTION_BITS[type_] > 10 else 2)


def differing_lanes(case, got, expected):
    if not is_approximate(case):
        return [index for index, pair in enumerate(zip(got, expected, strict=True)) if pair[0] != pair[1]]
    rows = enumerate(zip(case.columns[0], got, expected, strict=True))
    return [lane for lane, row in rows if not _is_close(case.name, case.results[0][1], *row)]
