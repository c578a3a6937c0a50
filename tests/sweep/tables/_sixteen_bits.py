"""The cases that half and bfloat16 share."""

from math import isnan

from sweep.inputs import KINDS
from sweep.model import Case
from sweep.tables._calls import DIRECTIONS, INTEGERS, call, layout

ORDERS = [order + unordered for order in ("eq", "ne", "le", "ge", "lt", "gt") for unordered in ("", "u")]
CONSTANTS = ("INF", "NAN", "MIN_DENORM", "MAX_NORMAL", "NEG_ZERO", "ZERO", "ONE")


def _conversions(one):
    integers = {"short": "short", "ushort": "unsigned short", "int": "int", "uint": "unsigned"}
    integers |= {"ll": "long long", "ull": "unsigned long long"}
    for to in DIRECTIONS:
        for short, kind in integers.items():
            yield call(f"__{one}2{short}_{to}", one, constants=to == "rn")
            yield call(f"__{short}2{one}_{to}", kind, constants=to == "rn")
    for host in (False, True):
        yield from (call(f"__float2{one}_{to}", "float", host=host) for to in DIRECTIONS)
        yield call(f"__float2{one}", "float", host=host)
        yield call(f"__double2{one}", "double", host=host)
        yield call(f"__{one}2float", one, host=host)
    yield from (call(f"__{one}2{short}_rz", one) for short in ("char", "uchar"))
    yield from (call(f"__{one}_as_{short}", one) for short in ("short", "ushort"))
    yield from (call(f"__short_as_{one}", "short"), call(f"__ushort_as_{one}", "unsigned short"))


def _moves(one, two):
    names = [f"__{two}2float2", "__lowhigh2highlow"]
    names += [f"__{side}2{to}" for side in ("low", "high") for to in ("float", one, two)]
    yield from (call(name, two) for name in names)
    yield from (call(f"__{sides}2{two}", two, two) for sides in ("lows", "highs"))
    yield from (call(name, one, one) for name in (f"__halves2{two}", f"make_{two}"))
    yield call(f"__{one}2{two}", one)
    yield call(f"__float2{two}_rn", "float")
    yield call(f"__floats2{two}_rn", "float", "float")
    yield Case(f"__float22{two}_rn", f"__float22{two}_rn(make_float2(a, b))", ("float", "float"))


def _types(one, two):
    single, pair = KINDS[one].type, KINDS[two].type
    yield from map(layout, (single, f"{single}_raw", f"{pair}_raw"))
    yield Case(pair, f"int(sizeof({pair}) << 8 | alignof({pair}))")
    for kind in (*INTEGERS, "bool", "float", "double"):
        yield Case(single, f"{single}(a)", (kind,))
        if kind not in ("long", "unsigned long"):
            yield Case("operator=", f"{single} h; h = a; return h;", (kind,), constants=False)
        yield Case(f"operator {kind}", f"static_cast<{kind}>(a)", (one,))
    yield from (Case(single, f"{single}(a)", (kind,), host=True) for kind in ("int", "float", "long long"))
    yield Case("operator int", "static_cast<int>(a)", (one,), host=True, where=lambda a: not isnan(a))
    yield Case("operator bool", "a ? 1 : 2", (one,))
    yield Case("operator float", "fmaxf(a, b)", (one, one))
    yield Case(single, f"{single} zero{{}}, list[2] = {{a}}; return b ? zero : list[1];", (one, "bool"))
    yield Case(f"{single}_raw", f"{single}({single}_raw{{a}})", ("unsigned short",))
    yield Case(f"{single}_raw", f"{single}_raw r = {{0x3c00}}; {single} h = r; return h;")
    yield Case(f"{single}_raw", f"constexpr {single} h = {single}_raw{{0x3c01}}; return h;")
    yield Case(f"{single}_raw", f"{single}_raw r; r.x = a; {single} h; h = r; return h;", ("unsigned short",))
    yield Case(f"{single}_raw", f"static_cast<{single}_raw>(a).x", (one,))
    code = f"volatile {single} v; v = {single}_raw(a); {single}_raw r = v; return r.x;"
    yield Case(f"{single}_raw", code, (one,))
    yield Case("operator=", f"volatile {single} v; v = a; {single} h = v; return h;", (one,))
    yield Case(f"{pair}_raw", f"{pair}({pair}_raw{{a, b}})", ("unsigned short",) * 2)
    yield Case(f"{pair}_raw", f"{pair}_raw r = a; return r.x * 3 + r.y;", (two,))
    yield Case(pair, f"{pair} p = {{a, b}}; return p;", (one, one))
    yield Case(pair, f"{pair} p{{1.5f, 2}}; p.x = a.y; return p;", (two,))
    yield Case(pair, f"auto [x, y] = a; return {pair}(y, x);", (two,))


def _arithmetic(kind, n):
    """`n` is what the names of the functions on pairs have."""
    for name in ("add", "sub", "mul"):
        yield from (call(f"__h{name}{n}{form}", kind, kind) for form in ("", "_rn", "_sat"))
    yield Case(f"__hmul{n}_rn", f"__hadd{n}(__hmul{n}_rn(a, b), c)", (kind,) * 3)
    yield Case(f"__hadd{n}_rn", f"__hadd{n}_rn(__hmul{n}(a, b), c)", (kind,) * 3)
    yield call(f"__h{n}div", kind, kind)
    yield from (call(f"__hfma{n}{form}", kind, kind, kind) for form in ("", "_sat", "_relu"))
    yield from (call(f"__h{name}{n}", kind) for name in ("abs", "neg", "isnan"))
    yield from (call(f"__h{name}{n}{nan}", kind, kind) for name in ("max", "min") for nan in ("", "_nan"))
    yield from (call(f"__h{order}{n}", kind, kind, constants=False) for order in ORDERS)
    yield from (call(f"h{n}{name}", kind) for name in ("ceil", "floor", "rint", "trunc"))
    for name in (
        "sqrt",
        "rsqrt",
        "rcp",
        "exp",
        "exp2",
        "exp10",
        "log",
        "log2",
        "log10",
        "sin",
        "cos",
        "tanh",
    ):
        yield call(f"h{n}{name}", kind, ulps=1)
    yield call(f"h{n}tanh_approx", kind, ulps=2)
    for op in "+-*/":
        yield Case(f"operator{op}", f"a {op} b", (kind, kind))
        yield Case(f"operator{op}", f"a {op} b", (kind, kind), host=True)
        yield Case(f"operator{op}=", f"a {op}= b; return a;", (kind, kind), constants=False)
    for op in ("==", "!=", "<", ">", "<=", ">="):
        yield Case(f"operator{op}", f"a {op} b", (kind, kind))
    for code in ("+a", "-a", "++a", "--a", "a++", "a--"):
        yield Case(f"operator {code}", code, (kind,), constants=False)


def cases(one, suffix):
    two = f"{one}2"
    yield from (*_conversions(one), *_moves(one, two), *_types(one, two))
    yield from (*_arithmetic(one, ""), *_arithmetic(two, "2"))
    yield from (call(f"__hb{order}2", two, two, constants=False) for order in ORDERS)
    yield from (call(f"__h{order}2_mask", two, two, constants=False) for order in ORDERS)
    yield from (call("__hisinf", one), call("__hcmadd", two, two, two))
    yield from (call(name, one, one, host=True) for name in ("__hmax", "__hmin", "__hadd_sat", "__hlt"))
    yield from (Case(name, name) for name in (f"CUDART_{constant}_{suffix}" for constant in CONSTANTS))
