"""Runs a command, and ends all that it started once standard input closes.

The caller holds the other end of that pipe, so this also works when the caller is killed outright.
It must be started as the leader of a new session: ninja and others move their children to process
groups of their own, but those stay in the session.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading


def _others_in_session() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as handle:
            state, _, _, session = handle.read().rpartition(b")")[2].split()[:4]
            if int(session) == os.getpid() != int(name) and state != b"Z":
                found.append(int(name))
    return found


def _end_session() -> None:
    while others := _others_in_session():
        for pid in others:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _end_session_when_abandoned() -> None:
    while os.read(0, 1):
        pass
    _end_session()


if __name__ == "__main__":
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=_end_session_when_abandoned, daemon=True).start()
    status = child.wait()
    _end_session()
    sys.exit(status if status >= 0 else 128 - status)
