"""Seeded property tests. ROCM_ENV_FUZZ=N draws N fresh examples instead."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from rocm_env.port import port_tree
from rocm_env.port.lexer import code_only, decode

FUZZ = int(os.environ.get("ROCM_ENV_FUZZ", "0"))
quickly = settings(
    max_examples=FUZZ or 150, derandomize=not FUZZ, deadline=None, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip

PUNCTUATION = [
    *"\n\n  (){}[]<>;,.*&=\"'\\#",
    "//",
    "/*",
    "*/",
    'R"(',
    ')"',
    "::",
    "->",
    "\\\n",
    "\r\n",
    "\xe9",
]
STATEMENTS = [
    "\n#if ", "\n#ifdef ", "\n#ifndef ", "\n#elif ", "\n#else\n", "\n#endif\n", "\n#define ", "\n#error ",
    '\n#include "a.h"\n', "\n#include <cuda.h>\n", "\n#include <cub/cub.cuh>\n", "k<< <1, 2>> >(x);",
    ' asm("mov.u32 %0, %%laneid;" : "=r"(x));', ' asm("bar.sync 0;");',
    " float2 operator*(float2 a, float2 b) {",
    " float atomicMax(float* a, float b) {", " __global__ void k() {", " cub::WarpReduce<int> ",
    " p.warpSize ", " float4 v = {", " int2 v[2]{", "0}", ".x = ",
    ' AT_DISPATCH_ALL_TYPES(x.type(), "n", ', " cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 0) ",
]  # fmt: skip
WORDS = [
    "USE_ROCM", "__CUDACC__", "__CUDA_ARCH__", "CUDA_VERSION", "defined", "800", "64", "WARP_SIZE",
    "warpSize",
    "__shfl_sync", "__ballot", "C10_WARP_SIZE", "cudaFree", "cub", "cuda", "std", "thrust", "namespace",
    "operator", "int", "typedef", "asm", "x",
]  # fmt: skip
pieces = st.sampled_from(PUNCTUATION + STATEMENTS + [f" {word} " for word in WORDS] + WORDS[-10:])
sources = st.lists(pieces, max_size=40).map(lambda parts: "".join(parts).encode("latin-1"))


def port_twice(kernel, header):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "k.cu"), Path(folder, "a.h")]
        paths[0].write_bytes(kernel)
        paths[1].write_bytes(header)
        for _ in range(2):
            port_tree(Path(folder), None)
            yield [path.read_bytes() for path in paths]


@quickly
@given(sources, sources)
@example(b").warpSize", b"<<<>> >.warpSize")
@example(b'AT_DISPATCH_ asm("mov.u32 %0,%laneid;":"=r"(x)).type(),', b"")
def test_porting_twice_equals_porting_once_and_keeps_the_lines(kernel, header):
    once, twice = port_twice(kernel, header)
    assert once == twice
    assert [decode(data).count("\n") for data in once] == [
        decode(data).count("\n") for data in (kernel, header)
    ]


@quickly
@given(st.binary(max_size=200) | sources)
@example(b'"')
def test_blanking_keeps_every_offset(data):
    text = decode(data)
    code = code_only(text)
    assert len(code) == len(text)
    assert all(blanked in (original, " ", '"') for original, blanked in zip(text, code, strict=True))


@quickly
@given(st.binary(max_size=200))
def test_any_bytes_can_be_ported(data):
    once, twice = port_twice(data, b'#include "' + data + b'"')
    assert once == twice


@pytest.mark.parametrize(
    "piece",
    ["/*", "//\\\n", '"\\', 'R"a(', "1'", "<", "<< <", "(", "{", " ", "#if 1\n", "#include <", "a", "a::",
     "asm(", ".warpSize", "atomicAdd(", "operator*(float2,", "cub::WarpReduce<", "int2{",
     "#if __CUDA_ARCH__\n{"],
)  # fmt: skip
def test_long_runs_of_one_piece_end(piece):
    """Any of these would take minutes in a rule that needs quadratic time."""
    once, twice = port_twice((piece * (60_000 // len(piece))).encode(), b"")
    assert once == twice
