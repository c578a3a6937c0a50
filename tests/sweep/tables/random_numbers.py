"""cuRAND's device functions. Each thread has a seed, a subsequence and an offset of its own."""

from sweep.model import Sweep
from sweep.tables._calls import layout, together

PREAMBLE = """
#include <curand_kernel.h>
template <class State> __device__ __noinline__ State seeded(unsigned long long seed, unsigned long long sequence = threadIdx.x) {
  State state;
  curand_init(seed, sequence, threadIdx.x % 7, &state);
  return state;
}
"""
XORWOW, PHILOX = "curandState", "curandStatePhilox4_32_10_t"
WIDE = "unsigned long long"
# cuRAND takes the angle of a normal pair through __sincosf.
FLOAT, DOUBLE = {"absolute": 2e-5}, {"absolute": 1e-13}
BOTH = {
    "curand(&s)": {},
    "curand_uniform(&s)": {},
    "curand_uniform_double(&s)": {},
    "curand_normal(&s)": FLOAT,
    "curand_normal_double(&s)": DOUBLE,
    "curand_normal2(&s)": FLOAT,
    "curand_normal2_double(&s).y": DOUBLE,
    "curand_log_normal(&s, 0.5f, 0.25f)": FLOAT,
    "curand_log_normal_double(&s, 0.5, 0.25)": DOUBLE,
    "curand_log_normal2(&s, 0.5f, 0.25f)": FLOAT,
    "curand_log_normal2_double(&s, 0.5, 0.25).x": DOUBLE,
}
BY_FOUR = {
    **{f"curand4(&s).{member}": {} for member in "xw"},
    "curand_uniform4(&s).z": {},
    "curand_uniform2_double(&s).y": {},
    "curand_uniform4_double(&s).w": {},
    "curand_normal4(&s).z": FLOAT,
    "curand_normal4_double(&s).w": DOUBLE,
    "curand_log_normal4(&s, 0.5f, 0.25f).w": FLOAT,
    "curand_log_normal4_double(&s, 0.5, 0.25).z": DOUBLE,
}


def moments(name, state, draw, mean, deviation):
    """Where the sequence is another than cuRAND's, the mean and the variance of 256 draws must still fit."""
    code = f"""auto s = seeded<{state}>(5); double sum = 0, squares = 0;
        for (int i = 0; i < 256; ++i) {{ const double z = ({draw} - {mean}) / {deviation}; sum += z, squares += z * z; }}
        return fabs(sum) < 80 && squares > 150 && squares < 400;"""
    return together(name, code, other_sequence=True)


def cases():
    for state, draws in ((XORWOW, BOTH), (PHILOX, BOTH | BY_FOUR)):
        yield layout(state)
        start = f"auto s = seeded<{state}>(a);"
        for draw, error in draws.items():
            code = f"{start} if (threadIdx.x & 8) {draw}; {draw}; {draw}; return {draw};"
            yield together(f"{draw.partition('(')[0]} of {state}", code, WIDE, **error)
        mixed = "curand_normal(&s); curand_log_normal(&s, 0, 1); curand_normal_double(&s); curand_normal(&s);"
        yield together(f"curand of {state}", f"{start} {mixed} return curand(&s);", WIDE)
        yield together(
            f"curand_init of {state}", f"auto s = seeded<{state}>(a, b); return curand(&s);", WIDE, WIDE
        )
        for name in ("skipahead", "skipahead_sequence"):
            yield together(f"{name} of {state}", f"{start} {name}(b, &s); return curand(&s);", WIDE, WIDE)
        for mean in (3, 900):
            draw = f"double(curand_poisson(&s, {mean}))"
            yield moments(f"curand_poisson of {state}", state, draw, mean, mean**0.5)
    yield moments("curand_poisson4", PHILOX, "double(curand_poisson4(&s, 100).z)", 100, 10)
    yield moments("curand_uniform of MRG32k3a", "curandStateMRG32k3a", "curand_uniform(&s)", 0.5, 12**-0.5)
    yield moments("curand_normal of MRG32k3a", "curandStateMRG32k3a", "curand_normal(&s)", 0, 1)
    rounds = "curand_Philox4x32_10(make_uint4(a, b, ~a, 7), make_uint2(b, a)).y"
    yield together("curand_Philox4x32_10", rounds, "unsigned", "unsigned")


SWEEP = Sweep("cuRAND's device functions", [*cases()], PREAMBLE, program="lanes")
