"""Gets an SDK from somewhere other than Debian: a channel, conda-forge's ROCm packages or AMD's wheels."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from rattler import Client, Gateway, install, solve
from rattler.exceptions import FetchRepoDataError, GatewayError, InstallerError, SolverError

from rocm_env.conda.solving import virtual_packages
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import SdkError
from rocm_env.core.files import locked
from rocm_env.core.process import capture
from rocm_env.core.system import script
from rocm_env.sdk import Sdk, find_sdk
from rocm_env.settings.tool import Settings
from rocm_env.sources.downloads import UnavailableError, fetch_to
from rocm_env.sources.registries import as_url, conda_forge

AMD_INDEX = "https://stable.repo.amd.com/rocm/whl-next/"
CONDA_FORGE_PACKAGES = (
    "hip-devel", "hipcc", "rocm-device-libs", "lld",
    "hipblas", "hipblaslt", "hipsparse", "hipsolver", "rocprim", "hipcub", "rocthrust",
)  # fmt: skip
_CHANNEL_ERRORS = (GatewayError, FetchRepoDataError)


def no_source_serves(failures: Sequence[str]) -> SdkError:
    return SdkError(
        "\n".join(["This machine has no ROCm SDK, and no source served one.", *failures]),
        "Type one of these lines, and run the command again:\n"
        "  export ROCM_ENV_DEBIAN_MIRROR=URL   # a Debian mirror, or a snapshot archive that has the file\n"
        "  export ROCM_ENV_SDK_CHANNEL=URL     # a conda channel that already has rocm-env-sdk\n"
        f"  export ROCM_ENV_ROCM_INDEX={AMD_INDEX}   # AMD's index: TheRock's wheels, several GB",
    )


def package_from_channel(version: str, settings: Settings, folder: Path) -> Path:
    """Downloads the default SDK's package from a channel that an earlier build has filled."""
    channel = as_url(settings.sdk_channel)
    query = Gateway(client=Client.authenticated_client()).query(
        [channel], ["linux-64"], [f"rocm-env-sdk =={version} default_*"], recursive=False
    )
    try:
        records = [record for records in asyncio.run(query) for record in records if record.sha256]
    except _CHANNEL_ERRORS as error:
        raise UnavailableError(f"Cannot read the channel {channel}: {str(error).splitlines()[0]}") from None
    if not records:
        raise UnavailableError(f"The channel {channel} has no rocm-env-sdk {version}.")
    record = max(records)
    return fetch_to(record.url, folder / record.subdir / record.file_name, bytes(record.sha256 or b"").hex())


def _installed(key: Sequence[object], fill: Callable[[Path], None]) -> Path:
    """Made in place, since environments cannot be moved; a marker tells a finished one."""
    folder = cache_root() / "sdks" / value_digest(key)
    with locked(cache_root() / "locks" / folder.name):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / ".complete").touch()
        os.utime(folder)
    return folder


def conda_forge_sdk(rocm: str, settings: Settings) -> Sdk:
    channel = conda_forge(settings)
    specs = [f"rocm-core {rocm}.*" if rocm else "rocm-core", *CONDA_FORGE_PACKAGES]

    async def solve_and_install(prefix: Path) -> None:
        client = Client.authenticated_client()
        records = await solve(
            [channel], specs, gateway=Gateway(client=client), virtual_packages=virtual_packages()
        )
        await install(records, prefix, show_progress=False, client=client)

    def fill(prefix: Path) -> None:
        try:
            asyncio.run(solve_and_install(prefix))
        except (SolverError, InstallerError, *_CHANNEL_ERRORS) as error:
            reason = str(error).splitlines()[0].removeprefix("Cannot solve the request because of: ")
            raise SdkError(f"conda-forge's ROCm {rocm} packages cannot be installed: {reason}") from None

    return find_sdk(_installed([channel, specs], fill), environ={})


def therock_sdk(rocm: str, settings: Settings) -> Sdk:
    index = as_url(settings.rocm_index or AMD_INDEX)
    # The lower bound keeps out the empty placeholders that other indexes hold under these names.
    requirement = "rocm[libraries,devel]" + (f"=={rocm}.*" if rocm else ">=6")

    def fill(venv: Path) -> None:
        capture([sys.executable, "-m", "venv", "--without-pip", venv], error=SdkError)
        pip: list[str | Path] = [
            sys.executable,
            "-m",
            "pip",
            "--python",
            script(venv, "python"),
            "install",
            "-q",
        ]
        try:
            capture([*pip, "--retries", "1", "--index-url", index, requirement], error=SdkError)
        except SdkError as error:
            raise SdkError(
                f"{index} does not serve {requirement}: {error.message.splitlines()[-1]}"
            ) from None
        capture([script(venv, "rocm-sdk"), "init"], error=SdkError)

    return find_sdk(python=_installed([index, requirement, sys.executable], fill), environ={})


INSTALLERS = {"conda-forge": conda_forge_sdk, "therock": therock_sdk}
