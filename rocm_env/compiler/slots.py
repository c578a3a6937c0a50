"""Limits the compiles that run at once, across all cells and builds that share a cache."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from rocm_env.compiler.allocator import allocator_environment
from rocm_env.compiler.session import Session
from rocm_env.core.files import locked

POLL_SECONDS = 0.05


def _free_slot(session: Session) -> ExitStack:
    """Waits for one. Of a build's waiting compiles, only one polls."""
    with locked(Path(session.folder, "polling")):
        while True:
            for slot in range(session.jobs):
                with ExitStack() as held:
                    if held.enter_context(locked(Path(session.cache, "locks", f"slot-{slot}"), wait=False)):
                        return held.pop_all()
            time.sleep(POLL_SECONDS)


def run_in_slot(session: Session, command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    variables = allocator_environment(session.allocator)
    with _free_slot(session):
        return subprocess.run(
            command, env=variables, capture_output=True, text=True, errors="replace", check=False
        )
