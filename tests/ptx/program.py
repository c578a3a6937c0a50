"""Writes cases as one CUDA program, and reads what it computed."""

from array import array

from ptx.inputs import BLOCKS, LANES, THREADS

_CASES_IN_A_KERNEL = 12
_HEAD = f"""#include <cstdio>
#include <cstring>
using Word = unsigned long long;
#define LANE (blockIdx.x * {THREADS} + threadIdx.x)
#define IN(column) in[column * {LANES} + LANE]
#define OUT(column) out[column * {LANES} + LANE]
#define SYNCED(value) (__syncwarp(), value)
#define KERNEL(name) __global__ void __launch_bounds__({THREADS}) \\
  name(const Word* in, Word* out, Word* scratch)
template <class To, class From> __device__ __forceinline__ To as(From from) {{
  Word bits = 0;
  __builtin_memcpy(&bits, &from, sizeof from);
  To to;
  __builtin_memcpy(&to, &bits, sizeof to);
  return to;
}}
__constant__ __align__(16) Word constants[4] = {{
    0x8899aabbccddeeff, 0x0123456789abcdef, 0x7f7e7d7c7b7a7978, 5}};
__shared__ __align__(16) Word tile[2 * {THREADS}];
"""
_MAIN = """int main() {{
  static Word host[{most} * {lanes}];
  Word *in, *out, *scratch;
  cudaMalloc(&in, sizeof host), cudaMalloc(&out, sizeof host), cudaMalloc(&scratch, 16 * {lanes});
  cudaMemcpy(in, host, fread(host, 1, sizeof host, stdin), cudaMemcpyHostToDevice);
  {launches}
  if (cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  fwrite(host, sizeof(Word), {results} * {lanes}, stdout);
}}
"""


def write(path, cases):
    """Returns the program's input."""
    columns, kernels, results = {}, [], 0
    for start in range(0, len(cases), _CASES_IN_A_KERNEL):
        lines = []
        for case in cases[start : start + _CASES_IN_A_KERNEL]:
            lines.append(case.code(lambda column: columns.setdefault(column, len(columns)), results))
            results += len(case.results)
        kernels.append("\n".join([f"KERNEL(k{len(kernels)}) {{", *lines, "}\n"]))
    launches = "".join(f"k{n}<<<{BLOCKS}, {THREADS}>>>(in, out, scratch);" for n in range(len(kernels)))
    main = _MAIN.format(most=max(results, len(columns)), lanes=LANES, results=results, launches=launches)
    path.write_text("".join([_HEAD, *kernels, main]))
    return b"".join(array("Q", column).tobytes() for column in columns)


def results(cases, output):
    """By each case's name, the bytes of its results: one after another, and within each by lane."""
    found, position = {}, 0
    for case in cases:
        found[case.name] = output[position : (position := position + 8 * LANES * len(case.results))]
    assert position == len(output)
    return found
