"""Runs the cells of a plan side by side. A cell that fails stops only those that need it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from rocm_env.conda.rattler_build import Launcher
from rocm_env.core.errors import BuildError, RefusedError, RocmEnvError
from rocm_env.core.machine import job_limit
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.pipeline import Pipeline, take_from_channel

MAX_CELLS_AT_ONCE = 8  # each holds an environment on disk, and the compiles within them fill the cores


def mark_cached(cells: Sequence[Cell], request: Request) -> None:
    for cell in cells:
        if cell.status == "planned" and take_from_channel(cell, request):
            cell.status = cell.stage = "cached"


def _fail(cell: Cell, error: RocmEnvError) -> None:
    cell.error, cell.package = error, None
    cell.status = cell.stage = "refused" if isinstance(error, RefusedError) else "failed"


def _fetch_sources(cells: Sequence[Cell], request: Request) -> None:
    """Before any build, so that a wrong checksum or a dead mirror costs no compile."""
    by_environment = {
        cell.environment: [other for other in cells if other.environment is cell.environment]
        for cell in cells
    }
    for environment, sharing in by_environment.items():
        assert environment
        try:
            environment.recipe.fetch_sources(request.settings)
        except RocmEnvError as error:
            for cell in sharing:
                _fail(cell, error)


def execute(cells: Sequence[Cell], request: Request, announce: Callable[[Cell], None]) -> None:
    """Fills in each cell's outcome. `announce` is called, from any thread, whenever a cell moves on."""
    mark_cached(cells, request)
    _fetch_sources([cell for cell in cells if cell.status == "planned"], request)
    launcher = Launcher()
    futures: dict[Cell, Future[None]] = {}

    def run(cell: Cell) -> None:
        for other in cell.prerequisites:
            futures[other].result()
        started = time.monotonic()
        try:
            if cell.status == "planned":
                if missing := [other.name for other in cell.prerequisites if other.error]:
                    raise BuildError(f"It needs {', '.join(missing)}, which failed.")
                Pipeline(cell, request, launcher, announce).run()
        except RocmEnvError as error:
            _fail(cell, error)
        except OSError as error:
            _fail(cell, RocmEnvError(str(error)))
        cell.seconds, cell.stage = time.monotonic() - started, cell.status
        announce(cell)

    pool = ThreadPoolExecutor(min(job_limit(), MAX_CELLS_AT_ONCE))
    try:
        for cell in cells:
            futures[cell] = pool.submit(run, cell)
        for future in futures.values():
            future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        launcher.stop()
