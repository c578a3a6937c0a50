"""Writes small random CUDA kernels whose results the language defines. A seed always gives the same kernel.

nvidia.txt is what this file's output prints on an NVIDIA H200, the same with nvcc 13.0's -O3 and -G.
"""

import random
import sys

SEEDS = range(512)
THREADS = 96  # an odd number of warps, so that one 64-lane wave is half empty

_MEMBERS = ("s.x", "s.y", "s.z", "s.w", "t.small", "t.tiny", "t.pair[0]", "t.pair[1]", "t.wide")
_PLACES = ("a", "b", "c", *_MEMBERS)
_CONSTANTS = (0, 1, 2, 3, 7, 31, 32, 255, 0x8000, 0xFFFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
_BINARY = (
    "({} + {})", "({} - {})", "({} * {})", "({} ^ {})", "({} & {})", "({} | {})", "({} / ({} | 1))",
    "({} % ({} | 1))", "({} << ({} & 31))", "({} >> ({} & 31))", "U(int({}) >> ({} & 31))", "min({}, {})",
    "U(max(int({}), int({})))", "__umulhi({}, {})", "U(int({}) / int({} % 99 + 2))", "U(int({}) < int({}))",
    "U((Wide({}) * {}) >> 17)",
)  # fmt: skip
_UNARY = ("(0u - {})", "~{}", "U(__popc({}))", "U(__clz({}))", "__brev({})", "U(short({}))", "U(__ffs({}))")
_WARP_FUNCTIONS = (
    "__shfl_sync(ALL, {value}, {other} & 63, {width})",
    "__shfl_xor_sync(ALL, {value}, {offset} % {width}, {width})",
    "__shfl_up_sync(ALL, {value}, {offset}, {width})",
    "__shfl_down_sync(ALL, {value}, {offset}, {width})",
    "U(__shfl_xor_sync(ALL, Wide({value}) << 20, {offset}) >> 24)",
    "__ballot_sync(ALL, {value} & 4)",
    "U(!!__any_sync(ALL, {value} % 37 == 0))",
    "U(!!__all_sync(ALL, {value} % 37 != 0))",
    "__match_any_sync(ALL, {value} % 5)",
    "__reduce_add_sync(ALL, {value})",
    "U(__reduce_min_sync(ALL, int({value})))",
)
_AMONG_SOME = (
    "__ballot_sync({mask}, {value} & 2)",
    "__shfl_sync({mask}, {value}, __ffs({mask}) - 1)",
    "__reduce_max_sync({mask}, {value})",
    "U(__popc({mask} & ((1u << lane) - 1)))",
)

_START = f"""#include <cstdio>
using U = unsigned;
using Wide = unsigned long long;
constexpr U ALL = 0xffffffff, THREADS = {THREADS};
struct __align__(16) Four {{ U x, y, z, w; }};
struct Mixed {{ short small; unsigned char tiny; U pair[2]; Wide wide; }};
struct State {{ Four s; Mixed t; U a, b, c; }};

void run(int seed, void (*kernel)(State*, U, U)) {{
  State states[THREADS] = {{}}, *on_device;
  U noise = seed * 2654435761u + 1;
  const auto next = [&] {{ return noise = noise * 1664525 + 1013904223, noise >> noise % 29; }};
  for (State& e : states) {{
    e.s = {{next(), next(), next(), next()}};
    e.t = {{short(next()), (unsigned char)next(), {{next(), next()}}, Wide(next()) << 21}};
    e.a = next(), e.b = next(), e.c = next();
  }}
  cudaMalloc(&on_device, sizeof states);
  cudaMemcpy(on_device, states, sizeof states, cudaMemcpyHostToDevice);
  for (U p = 0; p < 3; ++p) kernel<<<1, THREADS>>>(on_device, p, next());
  if (cudaMemcpy(states, on_device, sizeof states, cudaMemcpyDeviceToHost) != cudaSuccess) puts("failed");
  cudaFree(on_device);
  Wide hash = 0;
  for (State& e : states) {{
    const Wide parts[] = {{e.s.x, e.s.y, e.s.z, e.s.w, Wide(e.t.small), e.t.tiny, e.t.pair[0], e.t.pair[1],
                          e.t.wide, e.a, e.b, e.c}};
    for (Wide part : parts) hash = (hash ^ hash >> 29 ^ part) * 0x9e3779b97f4a7c15 + 1;
  }}
  printf("%d %016llx\\n", seed, hash);
}}
"""


class _Writer:
    """`together` says that all lanes of a warp are here; the other warp of the wave may be elsewhere."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names = 0

    def name(self, start):
        self.names += 1
        return f"{start}{self.names}"

    def value(self, depth=2):
        roll = self.random.random()
        if not depth or roll < 0.25:
            leaves = (f"U({self.pick(_PLACES)})",) * 4 + (f"{self.pick(_CONSTANTS)}u", "lane", "warp", "q")
            return self.pick(leaves)
        if roll < 0.4:
            return self.pick(_UNARY).format(self.value(depth - 1))
        if roll < 0.5:
            return f"({self.condition()} ? {self.value(depth - 1)} : {self.value(depth - 1)})"
        return self.pick(_BINARY).format(self.value(depth - 1), self.value(depth - 1))

    def selector(self, together):
        return self.pick(("p", "warp", "(warp + p) % 3", "q % 3")) if together else f"{self.value(1)} % 3"

    def condition(self, together=False):
        test = f"{self.selector(together)} {self.pick(('==', '!=', '>'))} {self.pick((0, 1))}"
        if self.random.random() < 0.25:
            return f"({test} {self.pick(('&&', '||'))} {self.selector(together)} == 2)"
        return f"({test})"

    def assignment(self):
        return f"{self.pick(_PLACES)} {self.pick(('=', '+=', '^=', '^='))} {self.value()};"

    def warp_function(self):
        function = self.pick(_WARP_FUNCTIONS).format(
            value=self.value(1),
            other=self.value(0),
            offset=self.pick((1, 2, 5, 16, 31)),
            width=self.pick((32, 32, 16, 8)),
        )
        return f"{self.pick(_PLACES)} += {function};"

    def among_some_lanes(self):
        mask = self.name("mask")
        function = self.pick(_AMONG_SOME).format(mask=mask, value=self.value(1))
        vote = f"const U {mask} = __ballot_sync(ALL, {self.condition()});"
        return f"{{ {vote} if ({mask} >> lane & 1) {self.pick(_PLACES)} ^= {function}; }}"

    def one_member_changes(self, together):
        axis, change = self.name("axis"), self.pick(("{0} = 0u - {0};", "{0} = ~{0};", "{0} ^= 1u << 31;"))
        first, second, third = map(change.format, self.random.sample(_MEMBERS[: self.pick((4, 9))], 3))
        choice = f"if ({axis} == 0) {first} else if ({axis} == 1) {second} else {third}"
        return f"{{ const U {axis} = {self.selector(together)}; {choice} }}"

    def loop(self, depth, together):
        index = self.name("i")
        leave = f"if {self.condition(together)} {self.pick(('break', 'continue'))};" * self.pick((0, 1))
        body = f"{self.block(depth, together)} {leave} {self.pick(_PLACES)} += {index};"
        count = f"{index}_end = {self.selector(together)} + 1"
        return f"for (U {index} = 0, {count}; {index} < {index}_end; ++{index}) {{ {body} }}"

    def switch(self, depth, together):
        cases = (
            f"case {n}: {self.block(depth, together)} {self.pick(('break;', 'break;', ''))}" for n in (0, 2)
        )
        return f"switch ({self.selector(together)}) {{ {' '.join(cases)} default: {self.assignment()} }}"

    def statement(self, depth, together):
        roll = self.random.random()
        if together and roll < 0.25:
            return self.warp_function() if roll < 0.18 else self.among_some_lanes()
        if not depth or roll < 0.45:
            return self.assignment()
        together = together and self.random.random() < 0.5
        if roll < 0.55:
            return self.one_member_changes(together)
        if roll < 0.7:
            return self.loop(depth - 1, together)
        if roll < 0.78:
            return self.switch(depth - 1, together)
        otherwise = f" else {self.block(depth - 1, together)}" if self.random.random() < 0.7 else ""
        return f"if {self.condition(together)} {self.block(depth - 1, together)}{otherwise}"

    def block(self, depth, together):
        return f"{{ {' '.join(self.statement(depth, together) for _ in range(self.pick((1, 1, 2))))} }}"


def kernel(seed):
    writer = _Writer(seed)
    statements = "\n  ".join(writer.statement(3, together=True) for _ in range(5))
    return f"""
__global__ void kernel{seed}(State* states, U p, U q) {{
  const U lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  State& state = states[threadIdx.x];
  Four s = state.s;
  Mixed t = state.t;
  U a = state.a, b = state.b, c = state.c;
  {statements}
  state.s = s, state.t = t, state.a = a, state.b = b, state.c = c;
}}
"""


def program(seeds):
    """Prints one line for each seed: the seed, and a hash of all that its kernel wrote."""
    calls = "".join(f"  run({seed}, kernel{seed});\n" for seed in seeds)
    return f"{_START}{''.join(map(kernel, seeds))}\nint main() {{\n{calls}}}\n"


if __name__ == "__main__":
    sys.stdout.write(program(SEEDS))
