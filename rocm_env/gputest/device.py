"""A GPU, real or not, that a runner holds ready."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_CARRIED = ("PATH", "PYTHON", "LD_", "ROCM_ENV_", "ROCJITSU_", "HIP_", "HSA_")


@dataclass(frozen=True)
class Device:
    """To run something on it, take `command` and `environment`, to which the caller may add."""

    name: str
    environment: dict[str, str]
    launcher: Sequence[str] = ()
    launcher_takes_variables: bool = False  # as `--env NAME=VALUE`, instead of passing its own on

    def command(self, arguments: Sequence[str], environment: Mapping[str, str]) -> list[str]:
        if not self.launcher:
            return list(arguments)
        # Command lines are public, so they carry only what the run depends on.
        names = [name for name in environment if self.launcher_takes_variables and name.startswith(_CARRIED)]
        options = [word for name in names for word in ("--env", f"{name}={environment[name]}")]
        return [*self.launcher, *options, "--", *arguments]
