"""Runs a command, and ends all that it started once standard input closes.

The caller holds the other end of that pipe, so this also works when the caller is killed outright.
It must be started as the leader of a new session: ninja and others move their children to process
groups of their own, but those stay in the session. On Windows a job object holds them together.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable


def _others_in_session() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as handle:
            state, _, _, session = handle.read().rpartition(b")")[2].split()[:4]
            if int(session) == os.getpid() != int(name) and state != b"Z":
                found.append(int(name))
    return found


def _take_charge() -> Callable[[int], object]:
    """Returns what ends all that is started from now on. On Windows it ends this too, with a status."""
    if sys.platform != "win32":
        return _end_session
    import ctypes

    kernel32, this_process = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.c_void_p(-1)
    kernel32.CreateJobObjectW.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
    if not kernel32.AssignProcessToJobObject(job, this_process):
        raise ctypes.WinError(ctypes.get_last_error())
    return lambda status: kernel32.TerminateJobObject(job, ctypes.c_uint(status))


def _end_session(_status: int) -> None:
    while others := _others_in_session():
        for pid in others:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _end_when_abandoned(end: Callable[[int], object]) -> None:
    while os.read(0, 1):
        pass
    end(1)


if __name__ == "__main__":
    end = _take_charge()
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=_end_when_abandoned, args=[end], daemon=True).start()
    status = child.wait()
    end(status)
    sys.exit(status if status >= 0 else 128 - status)
