"""CUB's algorithms for a warp and for a block."""

from sweep.model import Case, Sweep
from sweep.tables._calls import MIXED, together

PREAMBLE = f"""
#include <cub/block/block_shuffle.cuh>
#include <cub/cub.cuh>
{MIXED}
struct Larger {{ template <class T> __host__ __device__ T operator()(T a, T b) const {{ return a < b ? b : a; }} }};
struct Before {{ template <class T> __host__ __device__ bool operator()(T a, T b) const {{ return a < b; }} }};
struct Differ {{ template <class T> __host__ __device__ bool operator()(T a, T b) const {{ return a != b; }} }};
struct Minus {{ template <class T> __host__ __device__ T operator()(T a, T b) const {{ return a - b; }} }};
alignas(16) __shared__ char scratch[12288];
__device__ unsigned tile[768];
// The collective of the caller's group of threads.
template <class Collective> __device__ Collective with_scratch(int threads = 256) {{
  __syncthreads();
  return Collective(reinterpret_cast<typename Collective::TempStorage*>(scratch)[threadIdx.x / threads]);
}}
__device__ unsigned* filled_tile(unsigned value) {{
  __syncthreads();
  for (int i = 0; i < 3; ++i) tile[threadIdx.x + 256 * i] = value + i;
  __syncthreads();
  return tile;
}}
#define ME threadIdx.x
#define ITEMS unsigned items[3] = {{a, a * 2654435761u, ME}}, other[3] = {{ME, ME + 256, ME + 512}}, one = 0, all = 0;
#define STORED (__syncthreads(), mixed(tile[ME], mixed(tile[ME + 256], mixed(tile[ME + 512]))))
"""
EVERYTHING = "mixed(items, mixed(other, mixed(one, all)))"
SCANS = {
    "InclusiveSum": "a, one",
    "ExclusiveSum": "a, one, all",
    "InclusiveScan": "a, one, Larger(), all",
    "ExclusiveScan": "a, one, 7u, Larger()",
}


def calling(collective, method, arguments, threads=256, result=EVERYTHING, start=""):
    call = f"with_scratch<cub::{collective}>({threads}).{method}({arguments})"
    code = (
        f"ITEMS {start} {call}; return {result};"
        if "{}" not in result
        else f"ITEMS return {result.format(call)};"
    )
    return together(f"{collective}::{method}", code, "unsigned")


def first_thread(threads):
    return f"{{}} * (ME % {threads} == 0)"


def warp_cases():
    for lanes, width in ((32, ""), (8, ", 8")):
        reduce, scan = f"WarpReduce<unsigned{width}>", f"WarpScan<unsigned{width}>"
        for method, arguments in (("Sum", "a"), ("Sum", "a, 5"), ("Reduce", "a, Larger()")):
            yield calling(reduce, method, arguments, lanes, first_thread(lanes))
        yield calling(reduce, "HeadSegmentedSum", "a, ME % 5 == 0", lanes, "{} * (ME % 5 == 0)")
        yield calling(reduce, "TailSegmentedSum", "a, ME % 5 == 4", lanes, "{} * (ME % 5 == 0)")
        yield from (calling(scan, method, arguments, lanes) for method, arguments in SCANS.items())
        yield calling(scan, "Broadcast", "a, 5", lanes, "{}")
        yield calling(f"WarpMergeSort<unsigned, 3{width}>", "Sort", "items, Before()", lanes)
        for method in ("BlockedToStriped", "StripedToBlocked"):
            yield calling(f"WarpExchange<unsigned, 3{width}>", method, "items, other", lanes)
        own = f"filled_tile(a) + ME / {lanes} * {3 * lanes}"
        for form in ("DIRECT", "STRIPED", "TRANSPOSE"):
            yield calling(
                f"WarpLoad<unsigned, 3, cub::WARP_LOAD_{form}{width}>", "Load", f"{own}, items", lanes
            )
            store = f"WarpStore<unsigned, 3, cub::WARP_STORE_{form}{width}>"
            yield calling(store, "Store", f"{own}, items", lanes, "STORED")
    for name, arguments in (("Up", "3, 0"), ("Down", "3, 31"), ("Index", "20")):
        yield together(f"Shuffle{name}", f"cub::Shuffle{name}<32>(a, {arguments}, 0xffffffff)", "long long")
    yield together("WarpMask", "cub::WarpMask<8>(ME % 32 / 8)")
    yield together("MatchAny", "cub::MatchAny<3>(a % 8)", "unsigned")
    opened = "using namespace cub; return with_scratch<WarpReduce<unsigned>>(32).Sum(a) * (ME % 32 == 0);"
    yield together("WarpReduce without its namespace", opened, "unsigned")
    yield Case("WarpReduce of 12 lanes", "int(sizeof(cub::WarpReduce<int, 12>))", refused=True)
    in_rows = (
        "int, 8, 2, cub::NullType, 4, true, cub::BLOCK_SCAN_WARP_SCANS, cudaSharedMemBankSizeFourByte, 8"
    )
    yield Case(
        "BlockRadixSort in a block of rows", f"int(sizeof(cub::BlockRadixSort<{in_rows}>))", refused=True
    )
    yield Case("BlockRadixRankMatch", "int(sizeof(cub::BlockRadixRankMatch<256, 4, false>))", refused=True)


def block_cases():
    for form in ("WARP_REDUCTIONS", "RAKING"):
        reduce = f"BlockReduce<unsigned, 256, cub::BLOCK_REDUCE_{form}>"
        for method, arguments in (
            ("Sum", "a"),
            ("Sum", "a, 77"),
            ("Sum", "items"),
            ("Reduce", "a, Larger()"),
        ):
            yield calling(reduce, method, arguments, result=first_thread(256))
    for form in ("RAKING", "WARP_SCANS"):
        scan = f"BlockScan<unsigned, 256, cub::BLOCK_SCAN_{form}>"
        yield from (calling(scan, method, arguments) for method, arguments in SCANS.items())
        yield calling(scan, "ExclusiveSum", "items, other, all")
    for form in ("DIRECT", "STRIPED", "VECTORIZE", "TRANSPOSE", "WARP_TRANSPOSE"):
        load, store = (
            f"Block{way}<unsigned, 256, 3, cub::BLOCK_{way.upper()}_{form}>" for way in ("Load", "Store")
        )
        yield calling(load, "Load", "filled_tile(a), items, 700, 9u")
        yield calling(store, "Store", "filled_tile(a), items, 700", result="STORED")
    for method in ("BlockedToStriped", "StripedToBlocked", "BlockedToWarpStriped", "WarpStripedToBlocked"):
        yield calling("BlockExchange<unsigned, 256, 3>", method, "items, other")
    ranks = "int ranks[3] = {767 - int(ME), 511 - int(ME), 255 - int(ME)};"
    for method in ("ScatterToBlocked", "ScatterToStriped"):
        yield calling("BlockExchange<unsigned, 256, 3>", method, "items, other, ranks", start=ranks)
    for method in ("Sort", "SortDescending", "SortBlockedToStriped"):
        yield calling("BlockRadixSort<unsigned, 256, 3, unsigned>", method, "items, other, 20, 32")
    yield calling("BlockMergeSort<unsigned, 256, 3, unsigned>", "StableSort", "items, other, Before()")
    yield calling(
        "BlockDiscontinuity<unsigned, 256>", "FlagHeads", "other, items, Differ()", start="items[1] = a;"
    )
    yield calling("BlockAdjacentDifference<unsigned, 256>", "SubtractLeft", "items, other, Minus()")
    yield calling("BlockShuffle<unsigned, 256>", "Offset", "a, one, 40")
    for form in ("Blocked", "Striped<256>", "WarpStriped"):
        load = f"ITEMS cub::LoadDirect{form}(ME, filled_tile(a), items, 700, 9u); return {EVERYTHING};"
        yield together(f"LoadDirect{form}", load, "unsigned")
        store = f"ITEMS cub::StoreDirect{form}(ME, filled_tile(a), items, 700); return STORED;"
        yield together(f"StoreDirect{form}", store, "unsigned")


SWEEP = Sweep("CUB, for warps and blocks", [*warp_cases(), *block_cases()], PREAMBLE, slow=True)
