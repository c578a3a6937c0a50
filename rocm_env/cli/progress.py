"""Shows the cells' progress on stderr: a live table on a terminal, a line for each change elsewhere."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from rocm_env.cli.output import print_note
from rocm_env.matrix.cells import Cell

_STYLES = {"built": "green", "cached": "green", "failed": "red", "refused": "red", "waiting": "dim"}


def tests_summary(cell: Cell) -> str:
    if not cell.tests:
        return "untested" if cell.package else ""
    if cell.tests.get("status") == "import only":
        return "untested: it ships no tests, and was only imported"
    return (
        "{runner}: {passed} passed, {failed} failed, {skipped} skipped; "
        "{kernels_launched} of {kernels_total} kernels launched"
    ).format(**cell.tests)


def _line(cell: Cell) -> None:
    finished = cell.stage == cell.status
    took = f" in {cell.seconds:.0f} s" if finished and cell.seconds >= 1 else ""
    tests = f" ({summary})" if finished and (summary := tests_summary(cell)) else ""
    print_note(f"{cell.label}: {cell.stage}{took}{tests}")


def _table(cells: Sequence[Cell], started: dict[Cell, float], rows: int) -> Table:
    table = Table("cell", "state", "time", "GPU tests", box=None)
    active_first = sorted(cells, key=lambda cell: (cell.stage == cell.status, cell not in started))
    shown = set(active_first[:rows])
    for cell in (cell for cell in cells if cell in shown):
        running = cell in started and cell.stage != cell.status
        minutes, seconds = divmod(int(time.monotonic() - started[cell] if running else cell.seconds), 60)
        state = Text(cell.stage, _STYLES.get(cell.stage, "yellow"))
        table.add_row(Text(cell.label), state, f"{minutes}:{seconds:02}", Text(tests_summary(cell)))
    if len(cells) > rows:
        table.caption = f"and {len(cells) - rows} more"
    return table


@contextmanager
def progress(cells: Sequence[Cell]) -> Iterator[Callable[[Cell], None]]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield _line
        return
    console = Console(stderr=True)
    started: dict[Cell, float] = {}

    def announce(cell: Cell) -> None:
        started.setdefault(cell, time.monotonic())

    def table() -> Table:
        return _table(cells, started, max(console.height - 4, 1))

    with Live(console=console, get_renderable=table, refresh_per_second=2, redirect_stdout=False):
        yield announce
