"""Says where a case's results are not CUDA's. Any NaN equals any other; the sign of a zero counts."""

import math

from sweep.inputs import FORMATS, KINDS, LANES, column

# By the codes in support.cuh and program.py.
TYPES = [f"{family}{bits}" for family in ("int", "uint", "struct") for bits in (8, 16, 32, 64)]
TYPES += ["bool", "f32", "f64", "f32 x2", "f16", "f16 x2", "bf16", "bf16 x2"]


def _parts(type_, word):
    """The format of a result, and the bits of each number in it."""
    name, _, pair = type_.partition(" ")
    if not (form := FORMATS.get(name)):
        return None, [word]
    return form, [word & ((1 << form.width) - 1), word >> form.width] if pair else [word]


def _close(case, form, ours, theirs):
    if ours == theirs or form is None:
        return ours == theirs
    x, y = form.decode(ours), form.decode(theirs)
    if math.isnan(x) or math.isnan(y):
        return math.isnan(x) and math.isnan(y)
    if case.absolute and abs(x - y) <= case.absolute:
        return True
    sign = 1 << (form.width - 1)
    first, second = (-(bits ^ sign) if bits & sign else bits for bits in (ours, theirs))
    return case.ulps > 0 and abs(first - second) <= case.ulps


def _shown(type_, word):
    form, parts = _parts(type_, word)
    return "/".join(f"{form.decode(part)!r}" if form else f"{part:#x}" for part in parts)


def differences(case, ours, theirs):
    if ours[0] != theirs[0]:
        return [f"the type is {TYPES[ours[0]]}, not {TYPES[theirs[0]]}"]
    type_, found, compared = TYPES[ours[0]], [], 0
    for slot, (lane, our, their) in enumerate(zip(case.lanes, ours[1:], theirs[1:], strict=True)):
        if our == their and compared:
            continue
        inputs = [KINDS[kind].decode(column(kind, at)[lane]) for at, kind in enumerate(case.arguments)]
        if case.where and not case.where(*inputs):
            continue
        compared += 1
        (form, our_parts), (_, their_parts) = _parts(type_, our), _parts(type_, their)
        if not all(_close(case, form, *pair) for pair in zip(our_parts, their_parts, strict=True)):
            place = "as literals" if slot >= LANES else f"lane {lane}"
            found.append(f"{inputs} ({place}) gives {_shown(type_, our)}, not {_shown(type_, their)}")
    return found if compared else ["no input is in its domain"]
