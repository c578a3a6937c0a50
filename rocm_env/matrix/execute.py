"""Runs the cells of a plan side by side. A cell that fails stops only those that need it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue

from rocm_env.channel.labels import repair_with_labels
from rocm_env.channel.local import Channel
from rocm_env.conda.rattler_build import Launcher
from rocm_env.core.errors import BuildError, RefusedError, RocmEnvError, from_os_error
from rocm_env.core.machine import job_limit
from rocm_env.core.watching import watched_by
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.pipeline import Pipeline
from rocm_env.matrix.up_to_date import take_from_channel

MAX_CELLS_AT_ONCE = 8  # each holds an environment on disk, and the compiles within them fill the cores
_GRACE_SECONDS = 2  # for threads to clean up after an interruption


def mark_cached(cells: Sequence[Cell], request: Request) -> None:
    stock = Channel(request.channel).stock({cell.name for cell in cells})
    for cell in sorted(cells, key=lambda cell: not cell.is_reference):
        if cell.status == "planned" and take_from_channel(cell, request, stock):
            cell.status = cell.stage = "cached"


def _fail(cell: Cell, error: RocmEnvError) -> None:
    cell.error, cell.package = error, None
    cell.status = cell.stage = "refused" if isinstance(error, RefusedError) else "failed"


def _fetch_sources(cells: Sequence[Cell], request: Request) -> None:
    """Before any build, so that a wrong checksum or a dead mirror costs no compile."""
    sharing: dict[int, list[Cell]] = {}
    for cell in cells:
        sharing.setdefault(id(cell.recipe), []).append(cell)
    for alike in sharing.values():
        assert alike[0].recipe
        try:
            alike[0].recipe.fetch_sources(request.settings)
        except RocmEnvError as error:
            for cell in alike:
                _fail(cell, error)


def _run(cell: Cell, request: Request, launcher: Launcher, announce: Callable[[Cell], None]) -> None:
    started = time.monotonic()
    try:
        if cell.status == "planned":
            if missing := [other.name for other in cell.prerequisites if other.error]:
                raise BuildError(f"It needs {', '.join(missing)}, which failed.")
            with watched_by(cell.activity):
                Pipeline(cell, request, launcher, announce).run()
    except RocmEnvError as error:
        _fail(cell, error)
    except OSError as error:
        _fail(cell, from_os_error(error))
    cell.activity.follow(None)
    cell.has_ended.set()
    cell.seconds, cell.stage = time.monotonic() - started, cell.status
    announce(cell)


def execute(cells: Sequence[Cell], request: Request, announce: Callable[[Cell], None]) -> None:
    """Fills in the outcome of each cell that `mark_cached` has left.

    `announce` is called, from any thread, whenever a cell moves on.
    """
    _fetch_sources([cell for cell in cells if cell.status == "planned" and not cell.package], request)
    launcher, at_once = Launcher(), min(job_limit(), MAX_CELLS_AT_ONCE)
    ended: SimpleQueue[tuple[Cell, BaseException | None]] = SimpleQueue()
    waiting, running, finished = list(cells), dict[Cell, threading.Thread](), set[Cell]()

    def work(cell: Cell) -> None:
        try:
            _run(cell, request, launcher, announce)
            ended.put((cell, None))
        except BaseException as error:  # the main thread raises it
            ended.put((cell, error))

    try:
        while waiting or running:
            # A cell's tests wait for its reference, which must not be left without a thread.
            ready = [
                cell
                for cell in waiting
                if finished.issuperset(cell.prerequisites) and cell.reference not in waiting
            ]
            ready.sort(key=lambda cell: not cell.is_reference)
            for cell in ready[: at_once - len(running)]:
                waiting.remove(cell)
                # A daemon, because nothing can wake a thread that waits for another build's lock.
                running[cell] = threading.Thread(target=work, args=[cell], daemon=True)
                running[cell].start()
            try:
                cell, error = ended.get(timeout=0.5)  # Windows delivers Ctrl-C only between waits
            except Empty:
                continue
            del running[cell]
            finished.add(cell)
            if error:
                raise error
    finally:
        launcher.stop()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in running.values():
            thread.join(max(0, deadline - time.monotonic()))
    if any(cell.package for cell in cells):  # a build that achieves nothing leaves the channel alone
        repair_with_labels(request.channel)
