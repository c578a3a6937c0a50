"""Installs a conda environment from local channels, linking its files from rattler's package cache."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from rattler import Client, install, solve
from rattler.exceptions import InstallerError, SolverError

from rocm_env.conda.solving import virtual_packages
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import InputError
from rocm_env.core.files import locked


def package_cache_lock() -> AbstractContextManager[bool]:
    """Two installers that both lack a package both unpack it, the second over files that the first links."""
    return locked(cache_root() / "locks" / "package-cache")


def install_environment(prefix: Path, specs: Sequence[str], channels: Sequence[Path]) -> None:
    async def solve_and_install() -> None:
        records = await solve(
            [path.as_uri() for path in channels], specs, virtual_packages=virtual_packages()
        )
        await install(records, prefix, show_progress=False, client=Client.authenticated_client())

    try:
        with package_cache_lock():
            asyncio.run(solve_and_install())
    except (SolverError, InstallerError) as error:
        raise InputError(f"Cannot install {', '.join(specs)}: {error}") from None
