"""Times `rocm-env sdk` and `targets`, and the loop of editing, rebuilding and testing torch-scatter."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

from rocm_env.conda import variants
from rocm_env.conda.resolver import Resolver
from rocm_env.core.library import recipe_folders
from rocm_env.settings.tool import load_settings
from rocm_env.sources.downloads import debian_folder

RUN = ["rocm-env", "run", "--gfx", "gfx942", "--runner"]
INSTALL = [*RUN, "none", "--", "pip", "install", "-q", "-e", ".", "--no-build-isolation", "--no-deps"]
TEST = [*RUN, "simulator", "--", "pytest", "-q", "test/test_broadcasting.py", "-k", "sum and device1"]


def timed(command: list[str], folder: Path | None = None, statuses: tuple[int, ...] = (0,)) -> list[float]:
    """Seconds of wall time and of CPU time."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    variables = {**os.environ, "FORCE_ONLY_CUDA": "1"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in statuses:
        raise SystemExit(done.stdout[-3000:] + done.stderr[-3000:])
    return [time.monotonic() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime]


def show(label: str, seconds: list[float]) -> None:
    print(f"{label:<22} {seconds[0]:7.2f} s wall {seconds[1]:7.2f} s CPU", flush=True)


def unpack_torch_scatter(folder: Path) -> Path:
    variant = variants.torch_variant(variants.DEFAULT_TORCH) | variants.python_variant(
        variants.DEFAULT_PYTHON
    )
    recipe = Resolver(load_settings(), tested=False).recipe(recipe_folders()["torch-scatter"], variant)
    recipe.fetch_sources(load_settings())
    with tarfile.open(
        next(debian_folder().rglob(f"pytorch-scatter_{recipe.version}.orig.tar.gz"))
    ) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())


def main() -> None:
    for name in ("sdk", "targets"):
        runs = [timed(["rocm-env", name], statuses=(0, 3)) for _ in range(5)]
        show(f"rocm-env {name}", [statistics.median(column) for column in zip(*runs, strict=True)])
    with tempfile.TemporaryDirectory() as scratch:
        project = unpack_torch_scatter(Path(scratch))
        show("first install", timed(INSTALL, project))
        show("first test", timed(TEST, project))
        kernel = project / "csrc/cuda/scatter_cuda.cu"
        # Another text for each run, so that no cache has seen it.
        edited = kernel.read_text().replace("#define THREADS 256", f"#define THREADS 128 // {time.time()}")
        assert edited != kernel.read_text()
        kernel.write_text(edited)
        show("rebuild after an edit", timed(INSTALL, project))
        show("one test", timed(TEST, project))


if __name__ == "__main__":
    main()
