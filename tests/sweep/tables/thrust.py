"""Thrust's algorithms and iterators."""

from sweep.model import Sweep
from sweep.tables._arrays import ARRAYS, at_each_size

HEADERS = """adjacent_difference binary_search copy count device_vector execution_policy extrema fill find gather
    inner_product iterator/constant_iterator iterator/counting_iterator iterator/transform_iterator
    iterator/zip_iterator logical merge partition reduce remove replace reverse scan scatter sequence
    set_operations sort transform transform_reduce unique"""
PREAMBLE = "".join(f"#include <thrust/{name}.h>\n" for name in HEADERS.split()) + ARRAYS
START = """int *in = array<int>(n), *few = array<int>(n, 3), *rising = array<int>(n, 3, true), *other = array<int>(n, 5, true),
    *out = array<int>(2 * n), *more = array<int>(n); float* floats = array<float>(n); auto on = thrust::device;"""
IN_PLACE, COPIED = "digest(in, n) + 3 * digest(few, n)", "digest(out, n)"
# The arguments after the policy, and the result. `{}` stands for the call.
CALLS = {
    "sort": ("floats, floats + n", "digest(floats, n)"),
    "stable_sort": ("in, in + n, thrust::greater<int>()", IN_PLACE),
    "sort_by_key": ("few, few + n, in", IN_PLACE),
    "stable_sort_by_key": ("few, few + n, in, Smaller()", IN_PLACE),
    "reduce": ("few, few + n, 5", "{}"),
    "reduce_by_key": ("few, few + n, other, more, out", "digest(out, {}.second - out)"),
    "transform_reduce": ("in, in + n, Odd(), 0, thrust::plus<int>()", "{}"),
    "inner_product": ("few, few + n, other, 0ll", "{}"),
    "inclusive_scan": ("few, few + n, out", COPIED),
    "exclusive_scan": ("few, few + n, out, 4", COPIED),
    "inclusive_scan_by_key": ("rising, rising + n, few, out", COPIED),
    "exclusive_scan_by_key": ("rising, rising + n, few, out", COPIED),
    "min_element": ("few, few + n", "{} - few"),
    "max_element": ("few, few + n", "{} - few"),
    "minmax_element": ("in, in + n", "first({}.second)"),
    "count": ("few, few + n, 1", "{}"),
    "count_if": ("in, in + n, Odd()", "{}"),
    "find": ("rising, rising + n, 300", "{} - rising"),
    "any_of": ("in, in + n, Odd()", "{}"),
    "copy_if": ("in, in + n, out, Odd()", "digest(out, {} - out)"),
    "remove_if": ("in, in + n, Odd()", "digest(in, {} - in)"),
    "unique": ("few, few + n", "digest(few, {} - few)"),
    "unique_by_key": ("few, few + n, in", "digest(in, {}.second - in)"),
    "stable_partition": ("in, in + n, Odd()", IN_PLACE),
    "lower_bound": ("rising, rising + n, other, other + n, out", COPIED),
    "upper_bound": ("rising, rising + n, other, other + n, out", COPIED),
    "merge": ("rising, rising + n, other, other + n, out", "digest(out, 2 * n)"),
    "set_intersection": ("rising, rising + n, other, other + n, out", "digest(out, {} - out)"),
    "gather": ("other, other + n, in, out", COPIED),
    "scatter": ("in, in + n, thrust::make_counting_iterator(0), out", COPIED),
    "sequence": ("out, out + n, 7, 3", COPIED),
    "fill": ("out, out + n, 7", COPIED),
    "replace": ("few, few + n, 1, 9", IN_PLACE),
    "reverse": ("in, in + n", IN_PLACE),
    "adjacent_difference": ("few, few + n, out", COPIED),
    "transform": ("few, few + n, thrust::make_constant_iterator(3), out, thrust::minus<int>()", COPIED),
    "copy_n": ("thrust::make_transform_iterator(in, Odd()), n, out", COPIED),
}


def cases():
    for name, (arguments, result) in CALLS.items():
        call = f"thrust::{name}(on, {arguments})"
        ending = f"return {result.format(call)};" if "{}" in result else f"{call}; return {result};"
        yield at_each_size(f"thrust::{name}", f"{START} {ending}")
    pairs = "auto pairs = thrust::make_zip_iterator(thrust::make_tuple(few, in));"
    yield at_each_size(
        "thrust::zip_iterator", f"{START} {pairs} thrust::sort(on, pairs, pairs + n); return {IN_PLACE};"
    )
    vector = """thrust::device_vector<int> copy(thrust::device_pointer_cast(in), thrust::device_pointer_cast(in + n));
        copy.resize(n + 3); copy[0] = 4; return digest(thrust::raw_pointer_cast(copy.data()), n + 3);"""
    yield at_each_size("thrust::device_vector", f"{START} {vector}")


SWEEP = Sweep("Thrust", [*cases()], PREAMBLE, slow=True)
