"""What --use_fast_math changes: denormal floats are zero, and some functions become their intrinsics."""

from dataclasses import replace
from math import isfinite, pi

from sweep.model import Case, Sweep
from sweep.tables._calls import DIRECTIONS, call

TINY = 2**-126


def is_normal(value):
    return not 0 < abs(value) < TINY


def without_denormals(case):
    """The simulator does not flush them, as both kinds of GPU do."""

    def where(a, b=1):
        values = (a, b, a * b, a + b, a / b if b else 0)
        return all(map(is_normal, values)) and (not case.where or case.where(a))

    return replace(case, where=where)


def cases():
    yield from (Case(f"operator{op}", f"a {op} b", ("float", "float"), constants=False) for op in "+*<")
    yield Case("operator*", "a * b", ("double", "double"))
    yield from (call(name, "float") for name in ("isnan", "isinf", "isfinite"))
    yield call("sqrtf", "float", ulps=2)
    yield call("rsqrtf", "float", ulps=2)
    yield call("expf", "float", ulps=120, absolute=TINY)
    yield call("logf", "float", ulps=3, absolute=2**-21.41)
    yield call("log2f", "float", ulps=2, absolute=2**-22)
    yield call("tanhf", "float", ulps=2**13, absolute=TINY)
    for name in ("sinf", "cosf"):
        yield call(name, "float", absolute=2**-21.19, where=lambda x: not isfinite(x) or abs(x) <= pi)
    for to in DIRECTIONS:
        for name in ("add", "mul", "div"):
            yield call(f"__f{name}_{to}", "float", "float", constants=False)
        yield call(f"__float2int_{to}", "float", constants=False)
    for name in ("__float2half", "__float2bfloat16", "__float2bfloat16_rz"):
        yield call(name, "float", constants=False)
    yield from (call("__hmul", kind, kind, constants=False) for kind in ("half", "bfloat16"))


SWEEP = Sweep(
    "With `--use_fast_math`",
    [*map(without_denormals, cases())],
    "#include <cuda_bf16.h>\n#include <cuda_fp16.h>",
    ["--use_fast_math"],
    slow=True,
)
