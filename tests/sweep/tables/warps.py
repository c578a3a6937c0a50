"""Shuffles, votes, matches, reductions and barriers, in whole warps and in parts of them."""

from sweep.model import Sweep
from sweep.tables._calls import together

PREAMBLE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define ALL 0xffffffffu
#define LANE (threadIdx.x % 32)
#define OWN_HALF (0xffffu << (threadIdx.x & 16))
#define PASTED(name) __##name
"""
INTEGERS = ("int", "unsigned", "long", "unsigned long", "long long", "unsigned long long")
SHUFFLED = (*INTEGERS, "short", "unsigned char", "bool", "float", "double")
SHUFFLED += ("half", "half2", "bfloat16", "bfloat162")
REDUCTIONS = [(name, kind) for name in ("add", "min", "max") for kind in ("int", "unsigned")]
REDUCTIONS += [(name, "unsigned") for name in ("and", "or", "xor")]


def among_some(call):
    """The lanes that take part differ from warp to warp."""
    return f"const unsigned mask = __ballot_sync(ALL, b); return b ? {call} : 0;"


def cases():
    for direction in ("", "_up", "_down", "_xor"):
        name = f"__shfl{direction}_sync"
        yield from (together(name, f"{name}(ALL, a, b)", kind, "0..31") for kind in SHUFFLED)
        yield from (together(name, f"{name}(ALL, a, b, {width})", "int", "0..40") for width in (1, 4, 16, 32))
        yield together(name, f"{name}(OWN_HALF, a, b % 16, 16)", "int", "0..31")
        yield together(name, f"threadIdx.x & 32 ? {name}(ALL, a, 3) : -{name}(ALL, a, 5)", "short")
        yield together(name, f"PASTED({name[2:]})(ALL, a, 17)", "int")
    yield together("__shfl_sync", "__shfl_sync(ALL, a, b)", "int", "-40..40")
    yield together("__shfl_sync", among_some("__shfl_sync(mask, a, 31 - __clz(mask))"), "int", "bool")
    for vote in ("a", "a != 0", "threadIdx.x < 96", "threadIdx.x == 37"):
        yield together("__ballot_sync", f"__ballot_sync(ALL, {vote})", "int")
        yield from (together(name, f"!!{name}(ALL, {vote})", "int") for name in ("__any_sync", "__all_sync"))
    for name in ("__ballot_sync", "!!__any_sync", "!!__all_sync"):
        yield together(name.lstrip("!"), among_some(f"{name}(mask, a % 7)"), "int", "bool")
        yield together(name.lstrip("!"), f"{name}(OWN_HALF, a % 19)", "int")
    yield together("__activemask", "__syncwarp(); return __activemask();")
    yield together("__activemask", "__syncwarp(); return PASTED(activemask)();")
    for kind in (*INTEGERS, "float", "double"):
        yield together("__match_any_sync", "__match_any_sync(ALL, a)", kind)
        same = "threadIdx.x & 32 ? a : decltype(a)(threadIdx.x / 64)"
        code = (
            f"int all; const unsigned mask = __match_all_sync(ALL, {same}, &all); return mask * 2ull + !!all;"
        )
        yield together("__match_all_sync", code, kind)
    yield together("__match_any_sync", among_some("__match_any_sync(mask, a % 3)"), "int", "bool")
    for operation, kind in REDUCTIONS:
        name = f"__reduce_{operation}_sync"
        yield together(name, f"{name}(ALL, a)", kind)
        yield together(name, f"{name}(OWN_HALF, a)", kind)
        yield together(name, among_some(f"{name}(mask, a)"), kind, "bool")
    for name in ("count", "and", "or"):
        flag = "" if name == "count" else "!!"
        for vote in ("a", "threadIdx.x < 999", "threadIdx.x == 200"):
            yield together(f"__syncthreads_{name}", f"{flag}__syncthreads_{name}({vote})", "int")
    swap = "__shared__ int cells[256]; cells[threadIdx.x] = a; {}; return cells[threadIdx.x ^ {}];"
    yield together("__syncwarp", swap.format("__syncwarp()", 21), "int")
    yield together("__syncwarp", swap.format("__syncwarp(OWN_HALF)", 5), "int")
    yield together("__syncthreads", swap.format("__syncthreads()", 171), "int")
    for direction in ("", "_up", "_down", "_xor"):
        for name in (f"__shfl{direction}", f"WARP_SHFL{direction.upper()}"):
            yield together(
                name, f"{name}(a, b)", "int", "0..31", stands_for=f"__shfl{direction}_sync(ALL, a, b)"
            )
    for name, masked in (
        ("__ballot", "__ballot"),
        ("WARP_BALLOT", "__ballot"),
        ("__any", "!!__any"),
        ("__all", "!!__all"),
    ):
        yield together(name, f"{'!!' * ('!' in masked)}{name}(a)", "int", stands_for=f"{masked}_sync(ALL, a)")
    for name, value in (
        ("id", "LANE"),
        ("mask_eq", "1u << LANE"),
        ("mask_lt", "(1u << LANE) - 1"),
        ("mask_gt", "~1u << LANE"),
    ):
        name = f"__lane{'_' * (name == 'id')}{name}"
        yield together(name, f"{name}()", stands_for=value)
    yield together("warpSize", "int(warpSize)")
    properties = "cudaDeviceProp device; cudaGetDeviceProperties(&device, 0); return int(device.warpSize);"
    yield together("cudaDeviceProp::warpSize", properties, host=True)
    attribute = (
        "int lanes; auto which = cudaDevAttrWarpSize; cudaDeviceGetAttribute(&lanes, which, 0); return lanes;"
    )
    yield together("cudaDevAttrWarpSize", attribute, host=True)


SWEEP = Sweep("Warp functions", [*cases()], PREAMBLE, program="lanes")
