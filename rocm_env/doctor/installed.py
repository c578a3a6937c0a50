"""Checks that torch, the extensions, the SDK and the GPUs go together."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocm_env.audit.device_code import PORTABLE_ARCH, serves
from rocm_env.audit.symbols import resolver_for
from rocm_env.audit.verdict import some_of
from rocm_env.core.cache import cache_root
from rocm_env.doctor.extensions import Extension, libraries_in, package_folders
from rocm_env.doctor.result import Result
from rocm_env.sdk import Sdk
from rocm_env.sdk.pythons import Interpreter
from rocm_env.sdk.torch import InstalledTorch, major_minor, mismatch
from rocm_env.targets import Gpu

_GET_TORCH = "Install a ROCm build of torch, and name its Python with --torch-from if it is not active."
_OF_TORCH = {"libc10.so", "libc10_hip.so", "c10.dll", "c10_hip.dll"}
_REBUILD = "Build it for this torch: rocm-env build WHAT --torch-from PYTHON"


def check_torch(python: Interpreter, torch: InstalledTorch | None, sdk: Sdk | None) -> Result:
    if torch is None:
        return Result("torch", "warning", f"{python.executable} has no torch.", _GET_TORCH)
    if torch.flavour != "rocm":
        message = f"torch {torch.version} is a {torch.flavour.upper()} build, which cannot use an AMD GPU."
        return Result("torch", "warning", message, _GET_TORCH)
    message, fatal = mismatch(torch, sdk) if sdk else ("", False)
    if message:
        remedy = f"Use a ROCm {major_minor(torch.rocm_version)} SDK (ROCM_HOME), or a torch for this one."
        return Result("torch", "failed" if fatal else "warning", message, remedy)
    return Result("torch", "ok", f"torch {torch.version}, for ROCm {torch.rocm_version}.")


def _abi_faults(python: Interpreter, torch: InstalledTorch) -> Iterator[str]:
    """Our conda packages declare the pair that they were built for."""
    for record in python.prefix.glob("conda-meta/rocm-torch-abi-*.json"):
        found = re.match(r"rocm-torch-abi-([\d.]+)-rocm(\d+)", record.name)
        rocm = major_minor(torch.rocm_version).replace(".", "")
        if found and (major_minor(found[1]) != torch.line or rocm not in ("", found[2])):
            yield f"The conda packages are for {record.stem}, and torch is {torch.version}."


def check_against_torch(
    python: Interpreter, torch: InstalledTorch | None, extensions: Sequence[Extension]
) -> list[Result]:
    bound = [each for each in extensions if _OF_TORCH & set(each.linkage.needed)]
    faults = list(_abi_faults(python, torch)) if torch else []
    if not bound and not faults:
        return [Result("extensions", "skipped", "No torch extension with AMD device code is installed.")]
    if torch and torch.flavour == "rocm":
        resolver = resolver_for(torch, {name: own for each in bound for name, own in each.neighbours.items()})
        problems = (problem for each in bound for problem in resolver.check(each.name, each.linkage))
        faults += [f"{problem.file} {problem.message}." for problem in problems]
    elif not faults:
        message = (
            f"Without a ROCm torch these load only on the simulator: {some_of([e.name for e in bound])}."
        )
        return [
            Result(
                "extensions", "warning" if torch and torch.flavour == "cpu" else "failed", message, _GET_TORCH
            )
        ]
    results = [Result("extensions", "failed", fault, _REBUILD) for fault in faults]
    return results or [
        Result("extensions", "ok", f"All symbols of {len(bound)} libraries resolve with this torch.")
    ]


def check_against_gpus(extensions: Sequence[Extension], gpus: Sequence[Gpu]) -> list[Result]:
    present = sorted({gpu.effective for gpu in gpus if gpu.visible})
    if not extensions or not present:
        return [Result("targets", "skipped", "It takes a GPU, and an installed library with device code.")]
    results = []
    for each in extensions:
        lacking = [gpu for gpu in present if not any(serves(arch, gpu) for arch in each.archs)]
        if lacking and PORTABLE_ARCH not in each.archs:
            message = f"{each.name} has code for {some_of(each.archs, 8)}, and none for {', '.join(lacking)}."
            remedy = f"Run `conda install rocm-{lacking[0]}`, or build it with --gfx {','.join(present)}."
            results.append(Result("targets", "failed" if lacking == present else "warning", message, remedy))
    return results or [
        Result("targets", "ok", f"{len(extensions)} libraries have code for {', '.join(present)}.")
    ]


def check_run_times(
    python: Interpreter, extensions: Sequence[Extension], environ: Mapping[str, str]
) -> Result:
    """Only copies that the loader can be led to: an SDK that merely lies on the machine does no harm."""
    copies = [path for site in package_folders(python) for path in libraries_in(site)]
    copies = [path for path in copies if "_rocm_sdk_devel" not in path.parts]  # links to core's
    folders = [python.prefix / "lib"] if (python.prefix / "conda-meta").is_dir() else []
    folders += [Path(entry) for entry in environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if entry]
    folders += [Path(entry) for each in extensions for entry in each.linkage.rpaths if entry.startswith("/")]
    copies += [path for folder in folders for path in sorted(folder.glob("libamdhip64.so*"))]
    copies += map(Path, re.findall(r"[^:\s]+", environ.get("LD_PRELOAD", "")))
    distinct = {
        path.resolve(): path
        for path in copies
        if path.name.startswith(("libamdhip64", "amdhip64"))
        and path.is_file()
        and not path.is_relative_to(cache_root())
    }
    if len(distinct) < 2:
        return Result(
            "run times", "ok", f"The HIP run time is {next(iter(distinct.values()), 'not in this Python')}."
        )
    message = (
        f"Two HIP run times can be loaded, which crashes a process: {', '.join(map(str, distinct.values()))}."
    )
    remedy = "Keep torch's: remove the other, or take it off LD_LIBRARY_PATH. Until then, import torch first."
    return Result("run times", "failed", message, remedy)
