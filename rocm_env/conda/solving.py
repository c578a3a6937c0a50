"""Solves all of a cell's environments at once, under its pins.

The result is written as a channel that lists those packages alone. rattler-build gets that channel in
place of conda-forge, so it can choose nothing else, and has no large index to read for each cell.
"""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rattler import Client, Gateway, RepoDataRecord, VirtualPackage, solve
from rattler.exceptions import FetchRepoDataError, GatewayError, InvalidMatchSpecError, SolverError

from rocm_env.conda.index import SUBDIRS, entry_from_record, read_index, write_index
from rocm_env.conda.pins import Pin
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import InputError
from rocm_env.core.files import locked, write_file
from rocm_env.core.system import SUBDIR

UNPINNED_LIFE_SECONDS = 24 * 3600
# A build is for the GPU that it names, not the machine's. NVIDIA's driver would draw CUDA builds in, and an
# AMD GPU would rule out the packages of every other target. These variables hide both from rattler-build.
WITHOUT_GPUS = {f"CONDA_OVERRIDE_{name}": "" for name in ("CUDA", "CUDA_ARCH", "AMDGPU", "AMDGPU_ARCH")}


class UnsolvableError(InputError):
    """The channels lack a package that is needed."""


class BadSpecError(InputError):
    """A requirement is not a conda match specification."""


def virtual_packages() -> list[VirtualPackage]:
    """The machine's, without those of its GPUs."""
    return [
        found
        for found in VirtualPackage.detect()
        if not found.into_generic().name.normalized.startswith(("__cuda", "__amdgpu"))
    ]


def new_gateway() -> Gateway:
    """It keeps the indexes that it has read, so share one between solves."""
    return Gateway(client=Client.authenticated_client())


@contextmanager
def _reading(channels: Sequence[str | Path]) -> Iterator[list[str]]:
    """Yields the channels as rattler takes them, and gives its errors our types."""
    names = [channel.as_uri() if isinstance(channel, Path) else channel for channel in channels]
    try:
        yield names
    except InvalidMatchSpecError as error:
        raise BadSpecError(f"A requirement cannot be read: {error}") from None
    except SolverError as error:
        raise UnsolvableError(str(error).removeprefix("Cannot solve the request because of: ")) from None
    except (GatewayError, FetchRepoDataError) as error:
        raise InputError(
            f"Cannot read the channel {' or '.join(names)}: {str(error).splitlines()[0]}",
            "Check the network, or name a mirror: export ROCM_ENV_CONDA_FORGE=URL",
        ) from None


def solve_records(
    specs: Sequence[str],
    channels: Sequence[str | Path],
    *,
    constraints: Sequence[str] = (),
    preferred: Sequence[RepoDataRecord] = (),
    gateway: Gateway | None = None,
) -> list[RepoDataRecord]:
    """The packages of one environment. A channel is a name, an address or a folder; the first ranks first."""
    with _reading(channels) as names:
        query = solve(
            names,
            specs,
            gateway=gateway or new_gateway(),
            platforms=[SUBDIR, "noarch"],
            constraints=constraints,
            locked_packages=list(preferred),
            virtual_packages=virtual_packages(),
        )
        return asyncio.run(query)


def matching_records(spec: str, channel: str | Path, gateway: Gateway | None = None) -> list[RepoDataRecord]:
    """The channel's packages that match, whether or not they can be installed."""
    with _reading([channel]) as names:
        query = (gateway or new_gateway()).query([*names], [SUBDIR, "noarch"], [spec], recursive=False)
        return [record for records in asyncio.run(query) for record in records]


@dataclass(frozen=True)
class Solution:
    channel: Path
    packages: frozenset[Pin]

    @classmethod
    def read(cls, channel: Path) -> Solution:
        entries = [entry for subdir in SUBDIRS for entry in read_index(channel / subdir).values()]
        return cls(channel, frozenset(Pin(*(entry[key] for key in Pin._fields)) for entry in entries))


class Solver:
    def __init__(self, conda_forge: str) -> None:
        self._conda_forge = conda_forge
        self._gateway = new_gateway()

    def _records(self, specs: Sequence[str], pins: Sequence[Pin]) -> list[RepoDataRecord]:
        constraints = [pin.spec() for pin in pins]
        return solve_records(specs, [self._conda_forge], constraints=constraints, gateway=self._gateway)

    def _lacking(self, spec: str, accepted: Sequence[str], cause: UnsolvableError) -> str:
        """The missing dependency of a build that would otherwise fit, as a sentence."""
        abi = accepted[0].replace("python", "python_abi") if accepted else ""
        needed = {
            dependency
            for record in matching_records(spec, self._conda_forge, self._gateway)
            if all(item.startswith(abi) for item in record.depends if item.startswith("python_abi"))
            for dependency in record.depends
        }
        absent = re.findall(r"─ (.*), for which no candidates were found", str(cause))
        for dependency in sorted(needed):
            if not dependency.startswith("python") and dependency in (
                name.replace("==", "") for name in absent
            ):
                return f" It needs `{dependency}`, which is missing or pinned otherwise."
        return ""

    def _explain(self, specs: Sequence[str], pins: Sequence[Pin], error: UnsolvableError) -> str:
        """Name the first requirement that cannot join Python and those before it."""
        accepted: list[str] = []
        for spec in sorted(specs, key=lambda spec: not spec.startswith("python ")):
            try:
                self._records([*accepted, spec], pins)
            except UnsolvableError as cause:
                python = f" for {accepted[0].removesuffix('.*')}" if accepted else ""
                return f"conda-forge has no usable `{spec}`{python}.{self._lacking(spec, accepted, cause)}"
            accepted.append(spec)
        return str(error)

    def solve(self, specs: Iterable[str], pins: Sequence[Pin]) -> Solution:
        wanted = sorted(set(specs))
        channel = cache_root() / "solved" / value_digest(self._conda_forge, wanted, pins)
        done = channel / "done"
        with locked(channel / ".lock"):
            if known := _remembered(channel, pins):
                return known
            try:
                records = self._records(wanted, pins)
            except UnsolvableError as error:
                raise UnsolvableError(self._explain(wanted, pins, error)) from None
            for subdir in SUBDIRS:
                chosen = [record for record in records if record.subdir == subdir]
                base_url = f"{chosen[0].url.rpartition('/')[0]}/" if chosen else None
                write_index(
                    channel / subdir, {item.file_name: entry_from_record(item) for item in chosen}, base_url
                )
            solution = Solution.read(channel)
            write_file(done, value_digest(sorted(solution.packages)))
            return solution


def _remembered(channel: Path, pins: Sequence[Pin]) -> Solution | None:
    try:
        solution, done = Solution.read(channel), channel / "done"
        whole = done.read_text() == value_digest(sorted(solution.packages))
        fresh = time.time() - done.stat().st_mtime < UNPINNED_LIFE_SECONDS
    except (OSError, ValueError, KeyError):
        return None
    return solution if whole and (fresh or solution.packages <= set(pins)) else None
