"""CUB's algorithms over whole arrays."""

from sweep.model import Sweep
from sweep.tables._arrays import ARRAYS, SIZES, at_each_size

PREAMBLE = f"""
#include <cub/cub.cuh>
{ARRAYS}
#define RUN(function, ...) {{ size_t bytes = 0; void* scratch = nullptr; function(scratch, bytes, __VA_ARGS__); \\
  cudaMalloc(&scratch, bytes + 1); if (function(scratch, bytes, __VA_ARGS__) != cudaSuccess) abort(); cudaFree(scratch); }}
inline int* segments(int n) {{
  const int ends[] = {{0, n / 50, n / 50, n / 3, n}};
  int* on_device = array<int>(5);
  cudaMemcpy(on_device, ends, sizeof ends, cudaMemcpyHostToDevice);
  return on_device;
}}
"""
PAIRS = "in, out, values, moved, n"
BOTH = "digest(out, n) + 3 * digest(moved, n)"
COUNTED = "digest(out, first(count)) + 3 * digest(moved, first(count))"
SEGMENTS = "4, ends, ends + 1"


def case(function, arguments, result, kind="int", values="", note="", sizes=SIZES):
    start = f"""auto *in = array<{kind}>(n{values}), *out = array<{kind}>(n + 4);
        int *values = array<int>(n, 1000), *moved = array<int>(n + 64), *count = array<int>(1), *ends = segments(n);"""
    body = f"{start} RUN(cub::Device{function}, {arguments}); return {result};"
    return at_each_size(f"Device{function} of {kind}{note}", body, sizes)


def cases():
    for kind, bits in (("int", 32), ("unsigned long long", 64), ("float", 32)):
        for low, high in ((0, bits), (bits - 12, bits), (3, 14)):
            yield case(
                "RadixSort::SortPairs", f"{PAIRS}, {low}, {high}", BOTH, kind, note=f", bits {low} to {high}"
            )
    yield case("RadixSort::SortPairsDescending", f"{PAIRS}, 20, 32", BOTH, sizes=(*SIZES, 1100000))
    yield case("RadixSort::SortKeys", "in, out, n, 8, 16", "digest(out, n)", "short")
    yield case("SegmentedRadixSort::SortPairs", f"{PAIRS}, {SEGMENTS}, 20, 32", BOTH)
    yield case("SegmentedSort::StableSortPairs", f"{PAIRS}, {SEGMENTS}", BOTH)
    yield case(
        "MergeSort::StableSortPairs", "in, values, n, Smaller()", "digest(in, n) + 3 * digest(values, n)"
    )
    for name in ("Sum", "Min", "Max"):
        yield case(f"Reduce::{name}", "in, out, n", "digest(out, 1)", "unsigned")
        yield case(f"SegmentedReduce::{name}", f"in, out, {SEGMENTS}", "digest(out, 4)", "unsigned")
    yield case("SegmentedReduce::Max", f"in, out, {SEGMENTS}", "digest(out, 4)", "float")
    yield case("Reduce::Reduce", "in, out, n, Least(), 5", "digest(out, 1)")
    pair = "reinterpret_cast<cub::KeyValuePair<int, int>*>(out)"
    yield from (
        case(f"Reduce::{name}", f"in, {pair}, n", "digest(out, 2)", values=", 50")
        for name in ("ArgMin", "ArgMax")
    )
    yield case("Reduce::ReduceByKey", "in, out, values, moved, count, Least(), n", COUNTED, values=", 2")
    for name in ("InclusiveSum", "ExclusiveSum"):
        yield case(f"Scan::{name}", "in, out, n", "digest(out, n)", "unsigned")
        yield case(f"Scan::{name}ByKey", "in, values, moved, n", "digest(moved, n)", values=", 2")
    yield case("Scan::InclusiveSum", "in, moved, n", "digest(moved, n)", "unsigned char", note=" into int")
    yield case("Scan::ExclusiveSum", "in, moved, n", "digest(moved, n)", "unsigned char", note=" into int")
    yield case("Reduce::Sum", "in, moved, n", "digest(moved, 1)", "unsigned char", note=" into int")
    yield case("Scan::InclusiveScan", "in, out, Least(), n", "digest(out, n)")
    yield case("Scan::ExclusiveScan", "in, out, Least(), 5, n", "digest(out, n)")
    selected = "digest(out, first(count))"
    yield case("Select::If", "in, out, count, n, Odd()", selected)
    yield case("Select::Flagged", "in, array<int>(n, 2), out, count, n", selected)
    yield case("Select::Unique", "in, out, count, n", selected, values=", 3")
    yield case("Partition::If", "in, out, count, n, Odd()", "digest(out, n) + first(count)")
    yield case("RunLengthEncode::Encode", "in, out, moved, count, n", COUNTED, values=", 2")
    yield case("Histogram::HistogramEven", "in, moved, 33, 10, 906, n", "digest(moved, 32)", values=", 1000")
    yield case("AdjacentDifference::SubtractLeftCopy", "in, out, n", "digest(out, n)", "unsigned")


SWEEP = Sweep("CUB, for arrays", [*cases()], PREAMBLE, slow=True)
