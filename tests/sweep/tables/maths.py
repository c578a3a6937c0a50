"""The math library and the floating-point intrinsics. Errors are those of CUDA's programming guide."""

from math import cos, isfinite, pi

from sweep.model import Case, Sweep
from sweep.tables._calls import DIRECTIONS, call

# The error in ulps, of the float version and of the double one.
ONE_ARGUMENT = {
    "acos": (2, 2), "acosh": (4, 3), "asin": (2, 2), "asinh": (3, 3), "atan": (2, 2), "atanh": (3, 2),
    "cbrt": (1, 1), "cos": (2, 2), "cosh": (2, 1), "cospi": (1, 2), "cyl_bessel_i0": (6, 6),
    "cyl_bessel_i1": (6, 6), "erf": (2, 2), "erfc": (4, 5), "erfcinv": (4, 6), "erfcx": (4, 4),
    "erfinv": (2, 5), "exp": (2, 1), "exp10": (2, 1), "exp2": (2, 1), "expm1": (1, 1), "log": (1, 1),
    "log10": (2, 1), "log1p": (1, 1), "log2": (1, 1), "normcdf": (5, 5), "normcdfinv": (5, 8),
    "rcbrt": (1, 1), "rsqrt": (2, 1), "sin": (2, 2), "sinh": (3, 2), "sinpi": (1, 2), "tan": (4, 2),
    "tanh": (2, 1), "tgamma": (5, 10),
}  # fmt: skip
EXACT = [
    "ceil",
    "fabs",
    "floor",
    "ilogb",
    "llrint",
    "llround",
    "logb",
    "lrint",
    "lround",
    "nearbyint",
    "rint",
    "round",
    "sqrt",
    "trunc",
]
MORE_ARGUMENTS = {
    "atan2": (2, 3, 2), "hypot": (2, 3, 2), "rhypot": (2, 2, 1), "pow": (2, 4, 2), "norm3d": (3, 3, 2),
    "rnorm3d": (3, 2, 1), "norm4d": (4, 3, 2), "rnorm4d": (4, 2, 1), "copysign": (2, 0, 0), "fdim": (2, 0, 0),
    "fmax": (2, 0, 0), "fmin": (2, 0, 0), "fmod": (2, 0, 0), "nextafter": (2, 0, 0), "remainder": (2, 0, 0),
    "fma": (3, 0, 0),
}  # fmt: skip


def library(real, f, at):
    """`f` ends the names for this type, and `at` picks its errors."""
    yield from (call(name + f, real, ulps=errors[at]) for name, errors in ONE_ARGUMENT.items())
    yield from (call(name + f, real) for name in EXACT)
    for name, (count, *errors) in MORE_ARGUMENTS.items():
        yield call(name + f, *[real] * count, ulps=errors[at])
    yield from (call(name, real) for name in ("isfinite", "isinf", "isnan", "signbit", "abs"))
    yield call(f"lgamma{f}", real, ulps=(6, 4)[at], where=lambda x: not -23.1 < x < -2.2)
    bessel = {"ulps": (9, 7)[at], "absolute": (2.2e-6, 5e-12)[at]}
    yield from (call(name + f, real, **bessel) for name in ("j0", "j1", "y0", "y1"))
    # Near zero an NVIDIA GPU gives NaN for jn, and inf for yn(-0), against its manual. yn's error grows with n.
    yield call("jn" + f, "-40..40", real, **bessel, where=lambda _, x: not abs(x) < 1e-15)
    yield call("yn" + f, "-40..40", real, **bessel | {"ulps": (102, 128)[at]}, where=lambda _, x: x != 0)
    for name, exponent in (("ldexp", "int"), ("ldexp", "-40..40"), ("scalbn", "int"), ("scalbln", "long")):
        yield call(name + f, real, exponent)
    yield Case(f"nan{f}", f'nan{f}("")')
    for name, other in (("frexp", "int"), ("modf", real)):
        start = f"{other} second; auto first = {name}{f}(a, &second);"
        yield Case(name + f, f"{start} return first;", (real,))
        yield Case(name + f, f"{start} return second;", (real,))
    start = f"int q; auto r = remquo{f}(a, b, &q);"
    yield Case(f"remquo{f}", f"{start} return r;", (real, real))
    yield Case(f"remquo{f}", f"{start} return r == r ? q % 8 : 0;", (real, real))
    for name, error in (("sincos", 2), ("sincospi", (1, 2)[at])):
        for part in "sc":
            code = f"{real} s, c; {name}{f}(a, &s, &c); return {part};"
            yield Case(name + f, code, (real,), ulps=error, constants=False)
    for name in ("norm", "rnorm"):
        code = f"{real} v[] = {{a, b, c, b, a}}; return {name}{f}(5, v);"
        yield Case(name + f, code, (real,) * 3, ulps=4, constants=False)


def overloads():
    """C++ picks by the arguments' types, and a wrong pick shows in the result's type."""
    for name, (error, _) in ONE_ARGUMENT.items():
        yield Case(name, f"decltype({name}(a))()", ("float",), constants=False)
        if name in ("exp", "exp10", "log", "rsqrt", "sin", "tanh", "erf"):
            yield call(name, "float", ulps=error)
    yield from (call(name, "float") for name in EXACT)
    for name, (count, _, _) in MORE_ARGUMENTS.items():
        yield Case(name, f"decltype({name}({', '.join('a' * count)}))()", ("float",), constants=False)
    for name in ("sqrt", "floor", "fabs", "isnan", "std::sqrt", "std::ceil"):
        yield call(name, "int")
    for name in (
        "std::abs",
        "std::sqrt",
        "std::round",
        "std::lround",
        "std::isnan",
        "std::isinf",
        "std::ilogb",
    ):
        yield from (call(name, real) for real in ("float", "double"))
    for name in ("fmax", "fmin", "fmod", "copysign"):
        yield from (call(name, "float", other) for other in ("double", "int"))
    for name in ("pow", "std::pow"):
        yield call(name, "float", "-40..40", ulps=16)
        yield call(name, "double", "-40..40", ulps=2)
        yield call(name, "float", "double", ulps=2)
        yield call(name, "-40..40", "0..31", ulps=2)
    yield Case("pow", "(long long)pow(2, a)", ("0..40",))
    yield Case("powf", "(long long)powf(2, a)", ("0..40",))
    yield Case("exp2f", "exp2f(a)", ("-40..40",))
    yield Case("log2f", "log2f(1ull << a)", ("0..40",))
    yield Case("log2", "log2(double(1ull << a))", ("0..40",), ulps=1)
    for name in ("sincos", "sincospi"):
        yield Case(name, f"float s, c; {name}(a, &s, &c); return s;", ("float",), ulps=2, constants=False)
    for name in ("rsqrt", "rcbrt", "sinpi", "cospi", "erfinv", "erfcinv", "normcdf", "normcdfinv", "erfcx"):
        yield call(f"{name}f", "float", ulps=ONE_ARGUMENT[name][0], host=True)
        yield call(name, "double", ulps=ONE_ARGUMENT[name][1], host=True)


def rounded():
    for real, f, fma in (("float", "f", "__fmaf"), ("double", "d", "__fma")):
        for to in DIRECTIONS:
            yield from (call(f"__{f}{name}_{to}", real, real) for name in ("add", "sub", "mul", "div"))
            yield from (call(f"__{f}{name}_{to}", real) for name in ("rcp", "sqrt"))
            yield call(f"{fma}_{to}", real, real, real)
            yield Case(f"{fma}_{to}", f"{fma}_{to}(a, b, -__{f}mul_rn(a, b))", (real, real))
        # Neither a product nor a sum with _rn may be fused.
        moderate = (f"moderate {real}",) * 3
        yield Case(f"__{f}mul_rn", f"__{f}mul_rn(a, b) + c", moderate)
        yield Case(f"__{f}add_rn", f"__{f}add_rn(a * b, c)", moderate)
        yield Case(f"__{f}sub_rn", f"__{f}sub_rn(c, a * b)", moderate)
        yield from (Case(f"operator{op}", f"a {op} b", (real, real)) for op in "+-*/")
    yield from (call(f"__fmaf_ieee_{to}", "float", "float", "float") for to in DIRECTIONS)
    yield call("__frsqrt_rn", "float")
    yield call("__saturatef", "float")


def fast():
    for name in ("__sinf", "__cosf"):
        yield call(name, "float", absolute=2**-21.19, where=lambda x: not isfinite(x) or abs(x) <= pi)
    for part in "sc":
        code = f"float s, c; __sincosf(a, &s, &c); return {part};"
        yield Case("__sincosf", code, ("moderate float",), absolute=2**-21.19, constants=False)
    yield call("__tanf", "moderate float", ulps=64, absolute=2**-20, where=lambda x: abs(cos(x)) > 0.1)
    # The documented error grows with the argument: by 1.173 ulps a unit, and by 2.97 for __exp10f.
    yield call("__expf", "moderate float", ulps=5)
    yield call("__expf", "float", ulps=120)
    yield call("__exp10f", "moderate float", ulps=10)
    yield call("__exp10f", "float", ulps=120)
    yield call("__logf", "float", ulps=3, absolute=2**-21.41)
    yield call("__log2f", "float", ulps=2, absolute=2**-22)
    yield call("__log10f", "float", ulps=3, absolute=2**-24)
    yield call("__powf", "float", "float", ulps=256, where=lambda _, y: not 100 < abs(y) < 1e30)
    yield call("__tanhf", "float", ulps=2**13)
    yield call("__fdividef", "float", "float", ulps=2)
    yield call("fdividef", "float", "float")


SWEEP = Sweep(
    "Math library and floating-point intrinsics",
    [*library("float", "f", 0), *library("double", "", 1), *overloads(), *rounded(), *fast()],
    "#include <cmath>",
    ["--expt-relaxed-constexpr"],
    program="numbers",
)
