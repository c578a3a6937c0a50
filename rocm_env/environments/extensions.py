"""Builds an environment's extensions, each after those that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from rocm_env.matrix.build import Watch, plan_build
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.execute import execute
from rocm_env.matrix.plan import ONLY_FOR_TESTS, Plan
from rocm_env.matrix.sources import SourceResult


def with_prerequisites(cells: Iterable[Cell]) -> Iterator[Cell]:
    for cell in cells:
        yield from with_prerequisites(cell.prerequisites)
        yield cell


@dataclass
class Builds:
    """One source for each of the request's `what`."""

    request: Request
    sources: list[SourceResult]
    tested: list[Cell]
    untested: list[Cell] = field(default_factory=list)

    @property
    def plan(self) -> Plan:
        return Plan(
            self.sources, list({cell.label: cell for cell in (*self.untested, *self.tested)}.values())
        )

    def run(self, watch: Watch) -> None:
        with watch(self.tested) as announce:
            execute(self.tested, self.request, announce)
        if not self.untested:
            return
        done = {cell.label: cell for cell in self.tested}
        for cell in (cell for cell in self.untested if cell.label in done):
            first = done[cell.label]
            cell.status, cell.stage, cell.package, cell.error = (
                first.status,
                first.stage,
                first.package,
                first.error,
            )
        with watch(self.untested) as announce:
            execute(self.untested, replace(self.request, runner="none"), announce)


def _only_for_tests(source: SourceResult, named: set[str]) -> list[str]:
    cells = (cell for cell in with_prerequisites(source.cells) if cell.name not in named)
    return [
        cell.name
        for cell in cells
        if cell.status == "planned" and {*cell.needed_by.values()} == {ONLY_FOR_TESTS}
    ]


def plan_builds(request: Request, *, test_dependencies: bool) -> Builds:
    """Without `test_dependencies`, tests are skipped that need an extension which nothing else needs."""
    plan = plan_build(request, keep_going=True)
    named = {source.name for source in plan.sources}
    lacking = {
        at: names for at, source in enumerate(plan.sources) if (names := _only_for_tests(source, named))
    }
    if test_dependencies or not lacking:
        return Builds(request, plan.sources, plan.cells)
    sources, without_tests = (
        list(plan.sources),
        plan_build(replace(request, runner="none"), keep_going=True).sources,
    )
    for at, names in lacking.items():
        sources[at] = without_tests[at]
        sources[at].notes.append(
            f"Its tests are skipped: they need {', '.join(names)}, which --test-dependencies builds."
        )

    def cells(places: Iterable[int]) -> list[Cell]:
        return list(dict.fromkeys(with_prerequisites(cell for at in places for cell in sources[at].cells)))

    return Builds(
        request, sources, cells(at for at in range(len(sources)) if at not in lacking), cells(lacking)
    )
