"""Shows what a build is going to do, before it starts."""

from __future__ import annotations

from collections import Counter

from rocm_env.cli.output import print_note
from rocm_env.conda.support import is_built
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.plan import Plan

_STATES = {"planned": "to do", "cached": "up to date", "failed": "that cannot be solved"}


def _remarks(cell: Cell) -> str:
    remarks = [f"first, because {name} needs it {purpose}" for name, purpose in cell.needed_by.items()]
    if cell.status == "planned" and cell.package:
        remarks.append("built already: its tests or its selectors are missing or out of date")
    return f" ({'; '.join(remarks)})" if remarks else ""


def print_plan(plan: Plan, request: Request) -> None:
    counts = Counter[str](cell.status for cell in plan.cells)
    summary = ", ".join(f"{counts[state]} {words}" for state, words in _STATES.items() if counts[state])
    lines = [f"Plan for {request.channel}: {summary or 'no cells'}."]
    lines += [f"{cell.label}: {cell.status}{_remarks(cell)}" for cell in plan.cells]
    environments = [cell.environment for cell in plan.cells if cell.environment and cell.status == "planned"]
    supports = {support.inputs: support for each in environments for support in each.supports}
    if first := sorted({support.recipe.name for support in supports.values() if not is_built(support)}):
        lines.append(f"Made first, for all cells, and kept in the cache: {', '.join(first)}.")
    lines += [f"note: {source.what}: {note}" for source in plan.sources for note in source.notes]
    print_note("\n".join(lines))
