"""Vector types, the built-in indices, complex numbers and math_constants.h."""

from sweep.model import Case, Sweep
from sweep.tables._calls import layout

SCALARS = ["float", "double"]
SCALARS += [sign + name for name in ("char", "short", "int", "long", "longlong") for sign in ("", "u")]
CONSTANTS = [
    "2_OVER_PI",
    "2_OVER_PI_F",
    "3PIO4",
    "3PIO4_F",
    "DBL2INT_CVT",
    "INF",
    "INF_F",
    "L2E",
    "L2E_F",
    "L2E_HI",
    "L2E_LO",
    "L2T",
    "L2T_F",
    "LG2",
    "LG2_F",
    "LG2_HI",
    "LG2_LO",
    "LG2_X_1024",
    "LG2_X_1075",
    "LGE",
    "LGE_F",
    "LGE_HI",
    "LGE_LO",
    "LN2",
    "LN2_F",
    "LN2_HI",
    "LN2_LO",
    "LN2_X_1024",
    "LN2_X_1025",
    "LN2_X_1075",
    "LNPI",
    "LNPI_F",
    "LNT",
    "LNT_F",
    "LNT_HI",
    "LNT_LO",
    "MAX_NORMAL_F",
    "MIN_DENORM",
    "MIN_DENORM_F",
    "NAN",
    "NAN_F",
    "NEG_ZERO",
    "NEG_ZERO_F",
    "NORM_HUGE_F",
    "ONE",
    "ONE_F",
    "PI",
    "PIO2",
    "PIO2_F",
    "PIO2_HI",
    "PIO2_LO",
    "PIO4",
    "PIO4_F",
    "PIO4_HI",
    "PIO4_LO",
    "PI_F",
    "PI_HI",
    "PI_LO",
    "REMQUO_BITS_F",
    "REMQUO_MASK_F",
    "SQRT_2OPI",
    "SQRT_2PI",
    "SQRT_2PI_HI",
    "SQRT_2PI_LO",
    "SQRT_2_OVER_PI_F",
    "SQRT_HALF",
    "SQRT_HALF_F",
    "SQRT_HALF_HI",
    "SQRT_HALF_HI_F",
    "SQRT_HALF_LO",
    "SQRT_HALF_LO_F",
    "SQRT_PIO2",
    "SQRT_PIO2_HI",
    "SQRT_PIO2_LO",
    "SQRT_TWO",
    "SQRT_TWO_F",
    "THIRD",
    "THIRD_F",
    "TRIG_PLOSS",
    "TRIG_PLOSS_F",
    "TWOTHIRD",
    "TWO_TO_126_F",
    "TWO_TO_23",
    "TWO_TO_23_F",
    "TWO_TO_24_F",
    "TWO_TO_31_F",
    "TWO_TO_32_F",
    "TWO_TO_52",
    "TWO_TO_53",
    "TWO_TO_54",
    "TWO_TO_M1022",
    "TWO_TO_M126_F",
    "TWO_TO_M54",
    "ZERO",
    "ZERO_F",
]

# CUDA's vectors have no operators, so projects bring their own, with meanings of their own.
PREAMBLE = """
#include <cuComplex.h>
#include <math_constants.h>
#include <type_traits>
__device__ uchar4 operator*(uchar4 p, float s) { return make_uchar4(p.x * s, p.y * s, p.z * s, p.w * s); }
__device__ int operator*(const int3& p, const int3& q) { return p.x * q.x + p.y * q.y + p.z * q.z; }
__device__ void operator+=(int2& p, int s) { p.x += s; }
__device__ bool operator==(const short2& p, const short2& q) { return p.x == q.x; }
__device__ short2 operator-(short2 p) { return make_short2(p.y, p.x); }
template <class V, class = std::enable_if_t<std::is_same<V, uint2>::value>>
__device__ V operator*(const V& p, const V& q) { return {p.x * q.x - p.y * q.y, p.x * q.y + p.y * q.x}; }
template <class S> __device__ int2 operator/(int2 p, S s) { return make_int2(p.x / s, p.y); }
struct Wrapped { int v; __device__ Wrapped(char2 p) : v(p.x - p.y) {} };
__device__ int operator+(Wrapped p, Wrapped q) { return p.v * q.v; }
struct Padded { char c; double4 d; float3 f; short4 s; };
__device__ unsigned flat(uint3 index, dim3 size) { return index.y * size.x + index.x + size.z; }
template <class V> __device__ V first_only(int x) { V v = {decltype(v.x)(x)}; return v; }
"""


def types():
    for name in (f"{scalar}{count}" for scalar in SCALARS for count in (1, 2, 3, 4)):
        yield layout(name)
        members = "xyzw"[: int(name[-1])]
        made = f"auto v = make_{name}({', '.join('abcd'[: len(members)])});"
        total = " + ".join(f"v.{member} * {weight}" for weight, member in enumerate(members, 1))
        yield Case(f"make_{name}", f"{made} return {total};", ("0..255",) * len(members), constants=False)
    for name in (
        f"{scalar}4_{size}a"
        for scalar in SCALARS
        if "long" in scalar or scalar == "double"
        for size in (16, 32)
    ):
        yield layout(name)
        yield Case(f"make_{name}", f"make_{name}(1, 2, 3, a).w", ("0..255",), constants=False)
    yield from map(layout, ("dim3", "Padded"))
    yield Case("float4", "std::is_aggregate<float4>::value && std::is_trivial<float4>::value")
    yield Case("int4", "int4 v = {a}; return v.x + v.y * 3ll + v.w;", ("int",))
    yield Case("int3", "int3 v{a, b}; return v.x + v.y * 3ll + v.z;", ("int", "int"))
    yield Case("int4", "first_only<int4>(a).y", ("int",))
    yield Case("int2", "int2 v[2] = {a, b, 3}; return v[0].y + v[1].x * 3ll + v[1].y;", ("int", "int"))
    yield Case("int2", "int2 v = {.x = a, .y = 2}; auto [x, y] = v; return x ^ y;", ("int",))
    yield Case("char1", "std::is_same<decltype(char1::x), signed char>::value")
    yield Case("float2", "union { float2 f; int2 i; } u; u.f = {a, b}; return u.i.y;", ("float", "float"))


def own_operators():
    yield Case("operator*", "make_uchar4(a, a, 3, 4) * 0.5", ("0..255",))
    yield Case("operator*", "make_int3(a, b, 3) * make_int3(b, 2, a)", ("0..255", "0..40"))
    yield Case("operator*", "make_uint2(a, b) * make_uint2(b, 7)", ("unsigned", "unsigned"))
    yield Case("operator+=", "int2 v = {a, a}; v += b; return v;", ("0..255", "short"))
    yield Case("operator==", "make_short2(a, 1) == make_short2(b, 2)", ("short", "short"))
    yield Case("operator-", "-make_short2(a, b)", ("short", "short"))
    yield Case("operator/", "make_int2(a, a) / 3", ("int",))
    yield Case("operator+", "make_char2(a, 1) + make_char2(b, 2)", ("char", "char"))


def indices():
    for name in ("threadIdx", "blockIdx", "blockDim", "gridDim"):
        yield Case(name, f"flat({name}, {name})")
        yield Case(name, f"uint3 u = {name}; dim3 d = {name}; auto own = {name}; return u.x + d.y + own.x;")
    yield Case("dim3", "uint3 u = {1, 2, 3}; dim3 d(u), e; e = u; return flat(u, u) + d.z + e.y;")
    yield Case("dim3 to uint3", "uint3 u = dim3(a); return u.x + u.z;", ("0..255",), refused=True)


def complex_numbers():
    for real, f, type_ in (("float", "f", "cuFloatComplex"), ("double", "", "cuDoubleComplex")):
        yield layout(type_)
        p, q, exact = f"make_{type_}(a, b)", f"make_{type_}(c, d)", ("-40..40",) * 4
        yield Case(f"cuCabs{f}", f"cuCabs{f}({p})", (real, real), ulps=2, constants=False)
        for part in (f"cuCreal{f}", f"cuCimag{f}"):
            yield Case(f"cuConj{f}", f"{part}(cuConj{f}({p}))", (real, real), constants=False)
            for name in (f"cuCadd{f}", f"cuCsub{f}"):
                yield Case(name, f"{part}({name}({p}, {q}))", (real,) * 4, constants=False)
            yield Case(f"cuCmul{f}", f"{part}(cuCmul{f}({p}, {q}))", exact)
            yield Case(f"cuCfma{f}", f"{part}(cuCfma{f}({p}, {q}, {p}))", exact)
            # The squares of these would overflow or vanish.
            for scale in ("1", "1e30f", "1e-30f") if f else ("1", "1e200", "1e-200"):
                operands = f"make_{type_}(a * {scale}, b * {scale}), make_{type_}(c * {scale}, d * {scale})"
                code, kinds = f"{part}(cuCdiv{f}({operands}))", (f"moderate {real}",) * 4
                yield Case(f"cuCdiv{f}", code, kinds, ulps=4, absolute=1e-6 if f else 2e-15, constants=False)
    yield Case("make_cuComplex", "cuComplex z = make_cuComplex(a, b); return z;", ("float", "float"))
    code = "cuComplexDoubleToFloat(make_cuDoubleComplex(a, b))"
    yield Case("cuComplexDoubleToFloat", code, ("double", "double"))
    yield Case("cuComplexFloatToDouble", "cuComplexFloatToDouble(make_cuComplex(a, b)).y", ("float", "float"))


SWEEP = Sweep(
    "Vector types, complex numbers and constants",
    [*types(), *own_operators(), *indices(), *complex_numbers()]
    + [Case(f"CUDART_{name}", f"CUDART_{name}") for name in CONSTANTS],
    PREAMBLE,
    program="numbers",
)
