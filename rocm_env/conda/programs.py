"""Gets rattler-build from conda-forge, for a rocm-env that pip installed."""

from __future__ import annotations

import asyncio
import logging
import shutil
from pathlib import Path

from rattler import Client, Gateway, install, solve

from rocm_env.conda.solving import virtual_packages
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import InputError
from rocm_env.core.files import locked
from rocm_env.core.system import EXE, program_folder
from rocm_env.settings.tool import load_settings
from rocm_env.sources.registries import conda_forge

RATTLER_BUILD_VERSION = "0.63.0"

log = logging.getLogger(__name__)


async def _install(channel: str, prefix: Path) -> None:
    client = Client.authenticated_client()
    records = await solve(
        [channel], [f"rattler-build =={RATTLER_BUILD_VERSION}"],
        gateway=Gateway(client=client), virtual_packages=virtual_packages(),
    )  # fmt: skip
    await install(records, prefix, show_progress=False, client=client)


def fetched_rattler_build() -> Path:
    prefix = cache_root() / "programs" / f"rattler-build-{RATTLER_BUILD_VERSION}"
    with locked(cache_root() / "locks" / prefix.name):
        if not (prefix / ".complete").exists():
            channel = conda_forge(load_settings())
            log.warning("Getting rattler-build from %s.", channel)
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_install(channel, prefix))
            except Exception as error:  # py-rattler's errors share no base class
                raise InputError(
                    f"Cannot get rattler-build from {channel}: {str(error).strip().splitlines()[0]}",
                    "Put it on PATH, or name a mirror: export ROCM_ENV_CONDA_FORGE=URL",
                ) from None
            (prefix / ".complete").touch()
    return program_folder(prefix) / f"rattler-build{EXE}"
