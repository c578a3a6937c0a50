"""Counts the instructions of a ported mma.sync GEMM and of a native one, and fails on a missed target."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rocm_env.channel.report.kernels import kernels_of_file

ARCHS = ("gfx942", "gfx1201")
MOST_RATIO = 2


def measure(source: str, arch: str) -> tuple[dict[str, int], int, int]:
    """The instructions that ran in loops by class, the registers and the spills."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in (source, "matrices.cuh"):
            shutil.copy(Path(__file__).with_name(name), scratch)
        counts = Path(scratch, "counts")
        run = [sys.executable, "-m", "rocm_env", "run", "--gfx", arch, "--runner", "simulator", "--"]
        script = f"nvcc -std=c++17 -w {source} -o program && ./program"
        variables = {**os.environ, "ROCM_ENV_SIM_COUNTS": str(counts)}
        subprocess.run([*run, "sh", "-c", script], cwd=scratch, env=variables, check=True)
        (kernel,) = kernels_of_file(Path(scratch, "program"))
        return json.loads(counts.read_text())["in_loops"], kernel.vector_registers, kernel.spills


def main() -> int:
    met = []
    for arch in ARCHS:
        ported, registers, spills = measure("matrices.cu", arch)
        native, native_registers, _ = measure("matrices_native.hip", arch)
        ratio = sum(ported.values()) / sum(native.values())
        print(
            f"{arch}: {ratio:.2f}x the native kernel's instructions in the main loop (target {MOST_RATIO}x)"
        )
        for name in sorted(ported.keys() | native.keys()):
            print(f"  {name}: {ported.get(name, 0)} ported, {native.get(name, 0)} native")
        print(f"  registers: {registers} ported, {native_registers} native; {spills} spilled")
        met.append(ratio <= MOST_RATIO and ported["matrix"] == native["matrix"] and not spills)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
