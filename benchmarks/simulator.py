"""Measures the simulator's speed and start-up, and fails if a target is missed. Needs an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rocm_env.compiler.native import NativeBuilder
from rocm_env.conda.toolbox import toolbox
from rocm_env.core.cache import cache_root
from rocm_env.gputest.programs import build_program
from rocm_env.sdk import find_sdk
from rocm_env.simulator.environment import simulator_environment

ARCHS = ("gfx942", "gfx1100")
MILLIONS_ON_ONE_CORE = {"element_wise": 100, "reduction": 5}
START_UP_SECONDS = 2


def measure(program: Path, environment: dict[str, str]) -> dict[str, float]:
    output = subprocess.run([program], env=environment, capture_output=True, text=True, check=True).stdout
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def torch_seconds(python: Path, device: str, environment: dict[str, str]) -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    code = f"import time, torch; torch.ones(1, device='{device}') + 1; print(time.process_time())"
    return float(
        subprocess.run([python, "-c", code], env=environment, capture_output=True, check=True).stdout
    )


def main() -> int:
    prefix, cores, met = toolbox(), len(os.sched_getaffinity(0)), []
    sdk, python = find_sdk(environ={"CONDA_PREFIX": str(prefix)}), prefix / "bin/python"
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch, "program"), Path(__file__).with_suffix(".hip")
        ir = build_program(NativeBuilder(sdk, prefix, cache_root()), [source], ARCHS, program)
        for arch in ARCHS:
            environment = simulator_environment(sdk, prefix, cache_root(), arch, [ir], python=python)
            alone, together = (
                measure(program, environment | {"ROCM_ENV_SIM_THREADS": "1"}),
                measure(program, environment),
            )
            for kernel, target in MILLIONS_ON_ONE_CORE.items():
                one, every = alone[f"{kernel}_processor"] / 1e6, together[f"{kernel}_wall"] / 1e6
                print(
                    f"{arch} {kernel}: {one:.0f} M threads/s on 1 core (target {target}), "
                    f"{every:.0f} on {cores}"
                )
                met.append(one >= target and (cores == 1 or every > 1.2 * one))
        start = time.perf_counter()
        simulator_environment(sdk, prefix, cache_root(), arch, [ir], python=python)
        preparing = time.perf_counter() - start
    pairs = [
        (torch_seconds(python, "cuda", environment), torch_seconds(python, "cpu", dict(os.environ)))
        for _ in range(3)
    ]
    with_device, plain = map(min, zip(*pairs, strict=True))
    parts = {
        "environment": preparing,
        "import torch": with_device - plain,
        "first launch": alone["first_launch"],
    }
    detail = ", ".join(f"{name} {seconds:.2f}" for name, seconds in parts.items())
    print(f"start-up adds {sum(parts.values()):.2f} s (target {START_UP_SECONDS}): {detail}")
    return 0 if all(met) and sum(parts.values()) <= START_UP_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
