"""Integer functions and intrinsics, SIMD within a word, and the conversion intrinsics."""

from sweep.model import Case, Sweep
from sweep.tables._calls import DIRECTIONS, call

I, U, LL, ULL = "int", "unsigned", "long long", "unsigned long long"  # noqa: E741
SIGNATURES = {
    (I,): "abs __clz __ffs",
    (U,): "__brev __popc __clz __ffs __nv_bswap32",
    ("long",): "abs labs",
    ("short",): "abs",
    ("unsigned short",): "__nv_bswap16",
    ("unsigned long",): "__ffsll __popcll __clzll __ffs __popc",
    (LL,): "abs llabs __clzll __ffsll __longlong_as_double",
    (ULL,): "__brevll __popcll __ffsll __nv_bswap64",
    (I, I): "__hadd __rhadd __mul24 __mulhi __hiloint2double",
    (U, U): "__uhadd __urhadd __umul24 __umulhi umin umax",
    (LL, LL): "__mul64hi llmin llmax",
    (ULL, ULL): "__umul64hi ullmin ullmax",
    (I, I, U): "__sad",
    (I, I, I): "__dp4a __dp2a_lo __dp2a_hi",
    (U, U, U): "__usad __byte_perm __dp4a __dp2a_lo __dp2a_hi",
    (U, U, "0..40"): "__funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc",
    (U, "0..31", "-40..40"): "__fns",
    ("float",): "__float_as_int __float_as_uint",
    ("double",): "__double_as_longlong __double2hiint __double2loint",
}


def intrinsics():
    yield from (call(name, *kinds) for kinds, names in SIGNATURES.items() for name in names.split())
    yield from (call("__int_as_float", I), call("__uint_as_float", U))
    yield Case("__fns", "__fns(a, b, c % 3)", (U, "0..31", "-40..40"))
    for sign, kind in (("", I), ("u", U)):
        bytes_, shorts = f"sweep::value<{sign}char4>", f"sweep::value<{sign}short2>"
        yield Case("__dp4a", f"__dp4a({bytes_}(a), {bytes_}(b), c)", (kind,) * 3)
        for name in ("__dp2a_lo", "__dp2a_hi"):
            yield Case(name, f"{name}({shorts}(a), {bytes_}(b), c)", (kind,) * 3)


def extremes():
    pairs = [(kind, kind) for kind in (I, U, "long", "unsigned long", LL, ULL, "float", "double")]
    pairs += [("short", "short"), ("unsigned char", "unsigned char"), ("short", I), ("bool", "bool")]
    for pair in ((I, U), ("long", "unsigned long"), (LL, ULL), ("float", "double")):
        pairs += [pair, pair[::-1]]
    for name in ("min", "max"):
        yield from (call(name, *pair) for pair in pairs)
        # The host's C library decides between two zeros.
        yield from (call(name, *pair, host=True, where=lambda a, b: a or b) for pair in pairs)


def conversions():
    integers = {"int": I, "uint": U, "ll": LL, "ull": ULL}
    for to in DIRECTIONS:
        yield call(f"__double2float_{to}", "double")
        for short, kind in integers.items():
            for real in ("float", "double"):
                yield call(f"__{real}2{short}_{to}", real)
                if real == "float" or "ll" in short or to == "rn":
                    yield call(f"__{short}2{real}_{to}", kind)


def simd():
    names = ["add", "sub", "addss", "addus", "subss", "subus", "haddu", "cmpeq", "cmpne", "seteq", "setne"]
    with_sign = ["absdiff", "avg", "max", "min", "sad"]
    with_sign += [form + order for form in ("cmp", "set") for order in ("ge", "gt", "le", "lt")]
    names += [name + sign for name in with_sign for sign in "su"]
    for parts in "24":
        yield from (call(f"__v{name}{parts}", U, U, constants=False) for name in names)
        yield from (call(f"__v{name}{parts}", U) for name in ("abs", "absss", "neg", "negss"))
    for pick in ("max", "min"):
        for form, kind in (("s32", I), ("u32", U), ("s16x2", U), ("u16x2", U)):
            for relu in ("", "_relu") if form[0] == "s" else ("",):
                yield call(f"__vi{pick}3_{form}{relu}", kind, kind, kind, constants=False)
                yield call(f"__viadd{pick}_{form}{relu}", kind, kind, kind, constants=False)
                if relu:
                    yield call(f"__vi{pick}_{form}_relu", kind, kind, constants=False)
            name, flags = f"__vib{pick}_{form}", "&p, &q" if "x2" in form else "&p"
            code = f"bool p, q = false; auto r = {name}(a, b, {flags}); return r * 4ll + p * 2 + q;"
            yield Case(name, code, (kind, kind), constants=False)


SWEEP = Sweep(
    "Integer, SIMD and conversion intrinsics",
    [*intrinsics(), *extremes(), *conversions(), *simd()],
    program="numbers",
)
