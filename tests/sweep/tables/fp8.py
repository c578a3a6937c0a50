"""cuda_fp8.h"""

from sweep.model import Case, Sweep
from sweep.tables._calls import INTEGERS, layout

SOURCES = {"float": "float", "double": "double", "halfraw": "half", "bfloat16raw": "bfloat16"}
PAIRS = {
    "float2": ("make_float2(a, b)", ("float", "float")),
    "double2": ("make_double2(a, b)", ("double", "double")),
    "halfraw2": ("a", ("half2",)),
    "bfloat16raw2": ("a", ("bfloat162",)),
}


def functions(form):
    for limit in ("__NV_NOSAT", "__NV_SATFINITE"):
        for source, kind in SOURCES.items():
            name = f"__nv_cvt_{source}_to_fp8"
            yield Case(name, f"{name}(a, {limit}, {form})", (kind,), constants=False)
        for source, (value, kinds) in PAIRS.items():
            name = f"__nv_cvt_{source}_to_fp8x2"
            yield Case(name, f"{name}({value}, {limit}, {form})", kinds, constants=False)
    code = f"__half(__nv_cvt_fp8_to_halfraw(threadIdx.x, {form}))"
    yield Case("__nv_cvt_fp8_to_halfraw", code)
    yield Case("__nv_cvt_fp8x2_to_halfraw2", f"__half2(__nv_cvt_fp8x2_to_halfraw2(a, {form}))", ("short",))


def types(form):
    one, two, four = (f"__nv_fp8{count}_{form}" for count in ("", "x2", "x4"))
    yield from map(layout, (one, two, four))
    for kind in (*SOURCES.values(), *INTEGERS[3:]):
        yield Case(one, f"{one}(a).__x", (kind,), constants=kind == "float")
    yield Case(one, f"{one}(a).__x", ("float",), host=True)
    for to in (*INTEGERS, "bool", "float", "double", "__half", "__nv_bfloat16"):
        yield Case(f"{one}::operator {to}", f"{one} v; v.__x = threadIdx.x; return static_cast<{to}>(v);")
    yield from (Case(two, f"{two}({value}).__x", kinds, constants=False) for value, kinds in PAIRS.values())
    for to in ("float2", "__half2"):
        yield Case(f"{two}::operator {to}", f"{two} v; v.__x = a; return {to}(v);", ("short",))
    for real in ("float", "double"):
        yield Case(four, f"{four}(make_{real}4(a, b, c, d)).__x", (real,) * 4, constants=False)
    yield from (
        Case(four, f"{four}(a, b).__x", (kind, kind), constants=False) for kind in ("half2", "bfloat162")
    )
    for members in ("f.x, f.y", "f.z, f.w"):
        code = f"{four} v; v.__x = a; float4 f = float4(v); return make_float2({members});"
        yield Case(f"{four}::operator float4", code, ("int",), constants=False)


def scales():
    """The format of a block's scale: a power of two."""
    yield layout("__nv_fp8_e8m0")
    for source, kind in SOURCES.items():
        yield Case("__nv_fp8_e8m0", "__nv_fp8_e8m0(a).__x", (kind,), constants=False)
        for limit in ("__NV_NOSAT", "__NV_SATFINITE") if kind != "half" else ():
            for to in ("cudaRoundZero", "cudaRoundPosInf"):
                name = f"__nv_cvt_{source}_to_e8m0"
                yield Case(name, f"{name}(a, {limit}, {to})", (kind,), constants=False)
    yield Case("__nv_cvt_e8m0_to_bf16raw", "__nv_bfloat16(__nv_cvt_e8m0_to_bf16raw(threadIdx.x))")
    yield Case("__nv_fp8_e8m0::operator float", "__nv_fp8_e8m0 v; v.__x = threadIdx.x; return float(v);")


SWEEP = Sweep(
    "fp8",
    [
        *map(layout, ("__nv_fp8_storage_t", "__nv_fp8x2_storage_t", "__nv_fp8x4_storage_t")),
        *map(layout, ("__nv_saturation_t", "__nv_fp8_interpretation_t")),
        *(*functions("__NV_E4M3"), *functions("__NV_E5M2"), *types("e4m3"), *types("e5m2"), *scales()),
    ],
    "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include <cuda_fp8.h>",
    program="numbers",
)
