"""Measures what a matrix of torch-scatter costs, beside stock builds. `pixi run bench-matrix [--baselines]`.

Every build runs with `--runner none` in a cache of its own, in which only the downloads and the support
packages are there beforehand. Baselines are measured for one Python and multiplied.
"""

from __future__ import annotations

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rocm_env.core.cache import cache_root
from rocm_env.core.library import BUNDLED

TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]
PYTHONS = ["3.11", "3.12"]
SAMPLE_SECONDS = 0.5
ROCM_ENV = str(Path(sys.executable).with_name("rocm-env"))

# The command line has no way to put unrelated targets into one package, as packagers do today.
ALL_IN_ONE = """
import sys
from rocm_env.cli import build, main
from rocm_env.targets import Detection, Target
archs = tuple(sys.argv[1].split(","))
Target.label = "all"
build.choose_targets = lambda _: Detection([Target(sys.argv[1], archs, archs, 64)], "")
sys.exit(main.main(sys.argv[2:]))
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_bytes: int
    passes: int


def resident_bytes(cache: Path) -> int:
    """Of all processes that work in the cache."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(cache) in (process / "environ").read_bytes():
                total += int((process / "statm").read_text().split()[1]) * resource.getpagesize()
        except OSError:
            continue
    return total


def cached_passes(cache: Path) -> int:
    """ccache keeps a manifest and a result for each pass that ran."""
    return sum(len(path.name) > 20 for path in cache.glob("ccache/?/?/*")) // 2


def measure(work: Path, label: str, *arguments: str, program: tuple[str, ...] = (ROCM_ENV,)) -> Cost:
    cache = work / "cache"
    passes, started, peak = cached_passes(cache), time.monotonic(), 0
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with (work / "log").open("w") as log:
        command = [*program, "build", *arguments, "--runner", "none"]
        process = subprocess.Popen(
            command, cwd=work, env={**os.environ, "ROCM_ENV_CACHE": str(cache)}, stderr=log
        )
        while True:
            try:
                process.wait(SAMPLE_SECONDS)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, resident_bytes(cache))
    if process.returncode:
        sys.exit((work / "log").read_text())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    cost = Cost(cpu, time.monotonic() - started, peak, cached_passes(cache) - passes)
    print(f"| {label} | {cost.cpu:.1f} | {cost.wall:.1f} | {peak / 2**30:.1f} | {cost.passes} |", flush=True)
    return cost


def main(work: Path) -> None:
    for part in ("sources", "support"):
        if (cache_root() / part).exists():
            shutil.copytree(cache_root() / part, work / "cache" / part)
    print("| Work | CPU s | Wall s | Peak GiB | Passes cached |\n|---|---|---|---|---|")
    everything = ("torch-scatter", "--gfx", ",".join(TARGETS), "--python", ",".join(PYTHONS))
    first = ("torch-scatter", "--gfx", TARGETS[0], "--python", PYTHONS[-1])
    one = measure(work, "one cell", *first)
    steps = [
        one,
        measure(work, "one more target", "torch-scatter", "--gfx", TARGETS[1], "--python", PYTHONS[-1]),
        measure(work, "one more Python", "torch-scatter", "--gfx", TARGETS[0], "--python", PYTHONS[0]),
        measure(work, "the rest of the matrix", *everything),
    ]
    measure(work, "nothing changed", *everything)
    many = [path.stem for path in (BUNDLED / "variants/gfx").iterdir()]
    recipes = [path.parent.name for path in BUNDLED.glob("recipes/*/rocm-env.toml")]
    plan = (*recipes, "--gfx", ",".join(many), "--dry-run")
    measure(work, f"planning {len(recipes) * len(many)} cells", *plan)
    cells, cpu = len(TARGETS) * len(PYTHONS), sum(step.cpu for step in steps)
    print(f"\n{cells} cells: {cpu:.0f} s of CPU\n")
    if "--baselines" in sys.argv:
        plain = measure(work, "(a) one stock cell", *first, "--plain")
        program = (sys.executable, "-c", ALL_IN_ONE, ",".join(TARGETS))
        fat = measure(
            work, "(b) one stock build with all targets", "torch-scatter", "--plain", program=program
        )
        print(f"\nOne cell: {plain.cpu / one.cpu:.1f}x less CPU than (a).")
        print(f"{cells} cells: {plain.cpu * cells / cpu:.1f}x less than (a),", end=" ")
        print(f"{fat.cpu * len(PYTHONS) / cpu:.1f}x less than (b).")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
