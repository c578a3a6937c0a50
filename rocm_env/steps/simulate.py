"""Entry point of `rocm-env-simulate`: runs a command with this environment's packages on the simulator."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from rocm_env.core.cache import cache_root
from rocm_env.core.errors import InputError, RocmEnvError
from rocm_env.core.job import HANDOVER_FOLDER
from rocm_env.core.system import require_linux
from rocm_env.gputest.package import InstalledPackage, read_package
from rocm_env.sdk import find_sdk
from rocm_env.simulator.environment import simulator_environment
from rocm_env.targets import parse_targets

_MUTEX = "rocm-env-target"


def _installed_extensions(prefix: Path) -> tuple[list[InstalledPackage], str]:
    """The extensions and the GPU that they are for. Their IR lies in the client's package cache."""
    records = [json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    processor = next((each["build"].rpartition("_")[0] for each in records if each["name"] == _MUTEX), "")
    site_packages = next(prefix.glob("lib/python3.[1-9][0-9]/site-packages"), prefix)
    packages = []
    for record in records:
        if not record["build"].startswith("rocm") or not any(_MUTEX in spec for spec in record["depends"]):
            continue
        unpacked = record.get("extracted_package_dir") or (record.get("link") or {}).get("source", "")
        if not Path(unpacked, "info", HANDOVER_FOLDER).is_dir():
            raise InputError(
                f"The IR of {record['name']} is no longer in the package cache.",
                f"Install it again: conda install --force-reinstall {record['name']}",
            )
        packages.append(read_package(Path(unpacked, "info"), site_packages))
    if not processor:
        raise InputError(f"{prefix} names no GPU target.", "Install a selector, such as rocm-gfx942.")
    return packages, processor


def _environment(prefix: Path, report_memory_faults: bool) -> dict[str, str]:
    packages, processor = _installed_extensions(prefix)
    archs = [arch for package in packages for arch in package.archs] or [processor]
    serving = {arch for arch in archs if processor in parse_targets(arch)[0].members}
    if len(serving) != 1:
        raise InputError(f"The simulator runs code for one arch, and these are here: {', '.join(serving)}.")
    tools = Path(sys.prefix)
    return simulator_environment(
        find_sdk(environ={"CONDA_PREFIX": str(tools)}),
        tools,
        cache_root(),
        serving.pop(),
        [package.ir_folder for package in packages],
        python=prefix / "bin/python",
        libraries=[library for package in packages for library in package.libraries],
        report_memory_faults=report_memory_faults,
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="rocm-env-simulate", description=__doc__.partition(": ")[2])
    parser.add_argument("--prefix", type=Path, default=Path(sys.prefix), help="another conda environment")
    parser.add_argument("--report-memory-faults", action="store_true", help="report a bad access, and go on")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="such as: python script.py")
    arguments = parser.parse_args()
    command = arguments.command[arguments.command[:1] == ["--"] :]
    try:
        require_linux("The simulator")
        if not command:
            raise InputError("Name a command.", "For example: rocm-env-simulate python script.py")
        prefix = arguments.prefix.resolve()
        environment = _environment(prefix, arguments.report_memory_faults)
        environment["PATH"] = os.pathsep.join([str(prefix / "bin"), os.environ.get("PATH", os.defpath)])
        try:
            os.execvpe(command[0], command, environment)
        except OSError as error:
            raise InputError(f"Cannot run {command[0]}: {error.strerror}.") from None
    except RocmEnvError as error:
        sys.stderr.write(f"error: {error}\n")
        return error.exit_code
