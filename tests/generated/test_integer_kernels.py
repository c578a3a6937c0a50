"""Random kernels with nested branches, loops, members and warp functions agree with an NVIDIA GPU."""

import runpy
from pathlib import Path

import cuda_programs
import pytest

GENERATOR = runpy.run_path(str(Path(__file__).with_name("integer_kernels.py")))
RECORDED = Path(__file__).with_name("nvidia.txt").read_text().splitlines()
SAMPLE = range(0, len(GENERATOR["SEEDS"]), 23)
BATCHES = [GENERATOR["SEEDS"][start : start + 128] for start in GENERATOR["SEEDS"][::128]]


@pytest.mark.parametrize(
    "seeds", [SAMPLE, *(pytest.param(batch, marks=pytest.mark.slow) for batch in BATCHES)], ids=str
)
def test_results_are_those_of_an_nvidia_gpu(seeds, tmp_path, default_sdk, toolbox):
    program = cuda_programs.build(tmp_path, GENERATOR["program"](seeds), default_sdk, toolbox)
    for arch in cuda_programs.BOTH_WAVE_SIZES:
        done = program.run(arch)
        assert done.stdout.splitlines() == [RECORDED[seed] for seed in seeds], f"{arch}: {done.stderr}"
