"""One error type for each exit status of the command line."""

from __future__ import annotations

import difflib
import errno
from collections.abc import Iterable


class RocmEnvError(Exception):
    """A failure with a cause that the user can read and, where there is one, a remedy."""

    exit_code = 1

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}" if self.remedy else self.message


class InputError(RocmEnvError):
    """An argument, file, setting or download is wrong."""

    exit_code = 2


class SdkError(RocmEnvError):
    """There is no ROCm SDK that can do the job."""

    exit_code = 3


class BuildError(RocmEnvError):
    """The project does not compile or link."""

    exit_code = 4


class RefusedError(BuildError):
    """The project has code that cannot work under HIP."""


class AuditError(RocmEnvError):
    """A binary failed the audit."""

    exit_code = 5


class GpuTestError(RocmEnvError):
    """The GPU tests failed, or could not run."""

    exit_code = 6


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A 'Did you mean' sentence with a trailing space, or nothing when no name is close."""
    close = difflib.get_close_matches(typed, list(known), n=1)
    return f"Did you mean {close[0]}? " if close else ""


def from_os_error(error: OSError) -> RocmEnvError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = error.filename2 or error.filename  # a copy names its source first
        return RocmEnvError(
            f"The disk of {place} is full." if place else "The disk of the cache or the channel is full.",
            "Make room there. `rocm-env cache prune --to 5G` does so in the cache.",
        )
    return RocmEnvError(f"{error.strerror}: {error.filename}" if error.filename else str(error))
