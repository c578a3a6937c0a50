"""Cooperative groups: the block, tiles of each size, groups of any lanes, and what they compute together."""

from sweep.model import Sweep
from sweep.tables._calls import together

PREAMBLE = """
#include <cuda/atomic>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
template <unsigned size> __device__ auto tile() { return cg::tiled_partition<size>(cg::this_thread_block()); }
__device__ inline unsigned packed(dim3 size) { return size.x | size.y << 12 | size.z << 22; }
"""
# Each makes `g` of the argument a.
GROUPS = {
    **{f"thread_block_tile<{size}>": f"auto g = tile<{size}>();" for size in (4, 32, 64, 128)},
    "thread_block_tile<8> of a tile": "auto g = cg::tiled_partition<8>(tile<32>());",
    "binary_partition": "auto g = cg::binary_partition(tile<32>(), a % 3 == 0);",
    "labeled_partition": "auto g = cg::labeled_partition(tile<16>(), int(unsigned(a) % 5));",
    "coalesced_threads": "__syncwarp(); auto g = cg::coalesced_threads();",
    "tiled_partition of any lanes": "auto g = cg::tiled_partition(cg::binary_partition(tile<32>(), a % 3 == 0), 4);",
}
ANY_GROUP = {
    "thread_rank": "unsigned(g.thread_rank() + 1000 * g.size() + 1000000 * g.num_threads())",
    "meta_group_rank": "unsigned(g.meta_group_rank() + 1000 * g.meta_group_size())",
    "shfl": "(g.sync(), g.shfl(a, g.size() - 1))",
    "any": "!!g.any(a % 11 == 0) + 2 * !!g.all(a % 11 != 0)",
    "reduce": "cg::reduce(g, unsigned(a), cg::plus<unsigned>())",
    "inclusive_scan": "cg::inclusive_scan(g, unsigned(a))",
    "exclusive_scan": "cg::exclusive_scan(g, unsigned(a))",
}
WITHIN_A_WARP = {
    "shfl_up": "g.shfl_up(a, 3)",
    "shfl_down": "g.shfl_down(a, 2)",
    "ballot": "g.ballot(a & 1)",
    "match_any": "g.match_any(a % 4)",
    "match_all": "[&] { int all; const unsigned mask = g.match_all(a % 3 == 0 ? 1 : 0, all); return mask * 2ull + !!all; }()",
    "invoke_one_broadcast": "cg::invoke_one_broadcast(g, [&] { return int(g.size()); })",
}
SIZES = ("thread_rank", "size", "num_threads")


def cases():
    for group, start in GROUPS.items():
        is_wide = group.endswith(("<64>", "<128>"))
        for name, code in (ANY_GROUP | ({} if is_wide else WITHIN_A_WARP)).items():
            yield together(f"{group}: {name}", f"{start} return {code};", "int")
    for kind in ("int", "long long", "double"):
        yield together("thread_block_tile: shfl_xor", "tile<16>().shfl_xor(a, 5)", kind)
    for operation in ("less", "greater", "bit_and", "bit_or", "bit_xor"):
        for name in ("reduce", "inclusive_scan"):
            yield together(
                f"{name} by {operation}", f"cg::{name}(tile<8>(), a, cg::{operation}<int>())", "int"
            )
    for kind in ("moderate float", "moderate double"):
        yield together("reduce by plus", "cg::reduce(tile<32>(), a, cg::plus<decltype(a)>())", kind)
    opened = "using namespace cooperative_groups; return reduce(tile<32>(), a, greater<float>());"
    yield together("reduce by greater", opened, "moderate float")
    yield from (together(f"thread_block: {name}", f"cg::this_thread_block().{name}()") for name in SIZES)
    for name in ("group_index", "thread_index", "dim_threads", "group_dim"):
        yield together(f"thread_block: {name}", f"packed(cg::this_thread_block().{name}())")
    for name in (*SIZES, "num_blocks", "block_rank"):
        yield together(f"grid_group: {name}", f"cg::this_grid().{name}()")
    for name in ("dim_blocks", "group_dim", "block_index", "dim_threads", "thread_index"):
        yield together(f"grid_group: {name}", f"packed(cg::this_grid().{name}())")
    yield together("this_thread", "unsigned(cg::this_thread().size() + 2 * cg::this_thread().thread_rank())")
    any_size = "cg::thread_group g = cg::tiled_partition(cg::this_thread_block(), 8); cg::sync(g);"
    yield together(
        "thread_group",
        f"{any_size} return unsigned(cg::thread_rank(g) + 100 * g.size() + 10000 * cg::group_size(tile<4>()));",
    )
    once = "int calls = 0; cg::invoke_one(tile<8>(), [&] { ++calls; }); return cg::reduce(tile<32>(), calls, cg::plus<int>());"
    yield together("invoke_one", once)
    shared = """__shared__ int cells[8]; int& cell = cells[threadIdx.x / 32]; __syncthreads(); cell = 5; __syncthreads();
        cuda::atomic_ref<int, cuda::thread_scope_block> total(cell); auto g = tile<32>(); int own = 0;"""
    for name in (
        "reduce_update_async",
        "reduce_store_async",
        "inclusive_scan_update",
        "exclusive_scan_update",
    ):
        call = f"{'own = ' * ('scan' in name)}cg::{name}(g, total, int(a), cg::plus<int>());"
        yield together(name, f"{shared} {call} __syncthreads(); return own + 1000000ll * cell;", "short")
    for size, wait in (("sizeof from", "wait"), ("256, from_start, 256", "wait_prior<0>")):
        source = "" if "," in size else "from, "
        code = f"""__shared__ int from[256], to[256]; const int* from_start = from; from[threadIdx.x] = a;
            auto block = cg::this_thread_block(); block.sync(); cg::memcpy_async(block, to, {source}{size});
            cg::{wait}(block); return to[255 - threadIdx.x];"""
        yield together(f"memcpy_async and {wait}", code, "int")


SWEEP = Sweep("Cooperative groups", [*cases()], PREAMBLE, program="lanes")
