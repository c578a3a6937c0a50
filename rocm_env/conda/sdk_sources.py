"""Gets an SDK from somewhere other than Debian: a channel, conda-forge's ROCm packages or AMD's wheels."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from rocm_env.conda.installing import install_environment
from rocm_env.conda.solving import matching_records
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import InputError, SdkError
from rocm_env.core.made_once import made_once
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
    try:
        records = [
            each for each in matching_records(f"rocm-env-sdk =={version} default_*", channel) if each.sha256
        ]
    except InputError as error:
        raise UnavailableError(error.message) from None
    if not records:
        raise UnavailableError(f"The channel {channel} has no rocm-env-sdk {version}.")
    record = max(records)
    return fetch_to(record.url, folder / record.subdir / record.file_name, bytes(record.sha256 or b"").hex())


def _home(*key: object) -> Path:
    return cache_root() / "sdks" / value_digest(list(key))


def conda_forge_sdk(rocm: str, settings: Settings) -> Sdk:
    channel = conda_forge(settings)
    specs = [f"rocm-core {rocm}.*" if rocm else "rocm-core", *CONDA_FORGE_PACKAGES]

    try:
        prefix = made_once(
            _home(channel, specs), lambda prefix: install_environment(prefix, specs, [channel])
        )
    except InputError as error:
        raise SdkError(f"conda-forge's ROCm {rocm} packages cannot be installed: {error.message}") from None
    return find_sdk(prefix, environ={})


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

    return find_sdk(python=made_once(_home(index, requirement, sys.executable), fill), environ={})


INSTALLERS = {"conda-forge": conda_forge_sdk, "therock": therock_sdk}
