"""Builds a list of sources into a channel, as one call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from rocm_env.core.cache import cache_root
from rocm_env.core.cache_usage import in_use
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.execute import execute, mark_cached
from rocm_env.matrix.plan import Plan, plan
from rocm_env.matrix.sources import SourceResult

Watch = Callable[[Sequence[Cell]], AbstractContextManager[Callable[[Cell], None]]]


def plan_build(request: Request, *, keep_going: bool = False) -> Plan:
    """The plan, in which the cells that the channel has already are `cached`."""
    planned = plan(request, keep_going=keep_going)
    mark_cached(planned.cells, request)
    return planned


def build_sources(request: Request, watch: Watch | None = None) -> list[SourceResult]:
    """One result for each of `request.what`. A source that fails stops only those that need it.

    `watch` gets the cells before any is built, and yields what to call whenever one moves on.
    """
    with in_use(cache_root()):
        planned = plan_build(request, keep_going=True)
        if not request.dry_run:
            with watch(planned.cells) if watch else nullcontext(lambda cell: None) as announce:
                execute(planned.cells, request, announce)
    return planned.sources
