"""Limits the compiles that run at once, across all cells and builds that share a cache."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from rocm_env.compiler.allocator import allocator_environment
from rocm_env.compiler.session import Session
from rocm_env.core.files import locked

POLL_SECONDS = 0.05


def run_in_slot(session: Session, command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    variables = allocator_environment(session.allocator)
    while True:
        for slot in range(session.jobs):
            with locked(Path(session.cache, "locks", f"slot-{slot}"), wait=False) as held:
                if held:
                    return subprocess.run(
                        command, env=variables, capture_output=True, text=True, errors="replace", check=False
                    )
        time.sleep(POLL_SECONDS)
