"""The places from which the user's pip takes packages."""

from __future__ import annotations

import ast
import sys
from dataclasses import dataclass

from rocm_env.core.errors import InputError
from rocm_env.core.process import capture
from rocm_env.sources.registries import as_url

_SECTIONS = ("global", "install", "download", ":env:")  # the last that has a key wins, as in pip
_TRUE = ("1", "y", "yes", "t", "true", "on")


@dataclass(frozen=True)
class PipSettings:
    indexes: list[str]
    find_links: list[str]
    certificates: str | None
    trusted_hosts: list[str]


def _configured() -> dict[str, str]:
    command = [sys.executable, "-m", "pip", "config", "list"]
    lines = (line.partition("=") for line in capture(command, error=InputError).splitlines())
    listed = {name: value for name, _, value in lines}
    return {
        name.removeprefix(f"{section}."): ast.literal_eval(value)
        for section in _SECTIONS
        for name, value in listed.items()
        if name.startswith(f"{section}.") and value != "''"
    }


def pip_settings() -> PipSettings:
    from unearth import PackageFinder  # late, as it is slow to import

    values = _configured()
    main_index = values.get("index-url") or PackageFinder().sources[0]["url"]
    indexes = [main_index, *values.get("extra-index-url", "").split()]
    return PipSettings(
        indexes=[] if values.get("no-index", "").lower() in _TRUE else [as_url(each) for each in indexes],
        find_links=[as_url(each) for each in values.get("find-links", "").split()],
        certificates=values.get("cert"),
        trusted_hosts=values.get("trusted-host", "").split(),
    )
