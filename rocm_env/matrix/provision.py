"""Decides where each cell's SDK, torch and Python come from."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path

from rocm_env.conda import variants
from rocm_env.conda.resolver import Resolver
from rocm_env.conda.sdk_sources import INSTALLERS, conda_forge_sdk, no_source_serves, therock_sdk
from rocm_env.conda.support import fetch_support
from rocm_env.conda.variants import Variant
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import InputError, SdkError
from rocm_env.core.system import WINDOWS
from rocm_env.matrix.cells import Provision, Request
from rocm_env.sdk import Sdk
from rocm_env.sdk.choice import own_rocm_torch, own_sdk, require_fit
from rocm_env.sdk.description import WHEEL_REMEDY
from rocm_env.sdk.pythons import active_python
from rocm_env.sdk.stamps import sdk_stamp, stamp
from rocm_env.sdk.torch import InstalledTorch, loads_gpu_libraries, major_minor
from rocm_env.sources.downloads import UnavailableError
from rocm_env.targets import detect_gpus

log = logging.getLogger(__name__)


def provisions(request: Request, resolver: Resolver) -> list[Provision]:
    """One for each torch + ROCm pair and Python of the request."""
    if torch := _outside_torch(request):
        pair = variants.derived_pair(torch.line, major_minor(torch.rocm_version), torch.python.version)
        pairs, pythons = [pair], [variants.derived_python(torch.python.version)]
    elif WINDOWS:
        raise SdkError(
            "On Windows a build needs a ROCm torch, and none is active.",
            "Install torch and rocm[devel] from AMD's index, and name that Python with --torch-from.",
        )
    else:
        pythons = [variants.python_variant(name) for name in request.pythons or [variants.DEFAULT_PYTHON]]
        pairs = [variants.torch_variant(name) for name in request.torches or [variants.DEFAULT_TORCH]]
    found = []
    for pair in pairs:
        keys, sdk = _SdkChoice(request, resolver, pair, torch).make()
        if torch:
            keys |= _torch_keys(request, torch)
        python = torch.python.executable if torch else None
        found += [Provision(pair | keys | each, sdk.root if sdk else None, python) for each in pythons]
    return found


def _outside_torch(request: Request) -> InstalledTorch | None:
    torch = own_rocm_torch(request.torch_from)
    if torch is None:
        return None
    pythons = {variants.python_version(name) for name in request.pythons} - {torch.python.version}
    pair = f"{torch.line}-rocm{major_minor(torch.rocm_version)}"
    torches = {name for name in request.torches if name.lower().replace("+", "-") not in (torch.line, pair)}
    if not pythons and not torches:
        log.warning("Building for torch %s of %s.", torch.version, torch.python.executable)
        return torch
    if request.torch_from:
        raise InputError(
            f"--torch-from supplies Python {torch.python.version} and torch {pair}, "
            f"not {', '.join(sorted(pythons | torches))}.",
            "Leave out --python and --torch, or build once for each environment.",
        )
    log.warning("The active torch %s is not used: --python or --torch asks for another.", torch.version)
    return None


def _torch_keys(request: Request, torch: InstalledTorch) -> Variant:
    present = {gpu.effective for gpu in detect_gpus() if gpu.visible}
    on_hardware = all(present.intersection(target.members) for target in request.targets)
    simulated = request.runner == "simulator" or (request.runner == "auto" and not on_hardware)
    needs_cpu_build = simulated and not WINDOWS and loads_gpu_libraries(torch.folder)
    return {
        "torch_source": "external_simulated" if needs_cpu_build else "external",
        "torch_inputs": value_digest(torch.version, stamp(torch.folder / "include", torch.folder / "lib")),
    }


class _SdkChoice:
    def __init__(
        self, request: Request, resolver: Resolver, pair: Variant, torch: InstalledTorch | None
    ) -> None:
        self._request, self._resolver, self._pair, self._torch = request, resolver, pair, torch
        # With neither a torch nor a pair named, the SDK says which ROCm the packages are for.
        self._rocm = pair["rocm"] if torch or any("rocm" in name for name in request.torches) else ""

    def make(self) -> tuple[Variant, Sdk | None]:
        source = self._pair.get("rocm_sdk", "auto") if self._request.sdk == "auto" else self._request.sdk
        if source in INSTALLERS:
            if self._request.dry_run:
                return {"sdk_source": "external"}, None
            sdk: Sdk | None = INSTALLERS[source](self._rocm, self._request.settings)
        else:
            sdk = (None if source == "default" else self._on_machine(source)) or self._default_or_stand_in()
        if sdk is None:
            return {}, None
        sdk.require_complete()
        if self._torch:
            require_fit(self._torch, sdk)
        elif not sdk.rocm_version:
            log.warning(
                "warning: %s does not state its ROCm version; %s is taken.", sdk.root, self._pair["rocm"]
            )
        log.warning("Building with the ROCm SDK at %s.", sdk.root)
        rocm = self._pair["rocm"] if self._torch else major_minor(sdk.rocm_version) or self._pair["rocm"]
        return {"sdk_source": "external", "sdk_inputs": sdk_stamp(sdk), "rocm": rocm}, sdk

    def _on_machine(self, source: str) -> Sdk | None:
        if source != "auto" and not Path(source).expanduser().is_dir():
            raise SdkError(
                f"--sdk {source} is no folder.", "Name one, or auto, default, conda-forge or therock."
            )
        python = self._torch.python.executable if self._torch else active_python()
        sdk = own_sdk(None if source == "auto" else Path(source), python)
        if sdk is None or sdk.kind == "default":
            return None
        if self._rocm and major_minor(sdk.rocm_version) not in ("", self._rocm):
            if source == "auto" and self._default_is_for(self._rocm):
                log.warning("The SDK at %s is not ROCm %s, so the default SDK is used.", sdk.root, self._rocm)
                return None
            if not self._torch:
                raise SdkError(
                    f"--torch asks for ROCm {self._rocm}, and the SDK at {sdk.root} is {sdk.rocm_version}.",
                    "Name another SDK with --sdk, or give --torch the version of torch alone.",
                )
        return sdk

    def _default_is_for(self, rocm: str) -> bool:
        return (
            not WINDOWS
            and major_minor(self._resolver.support_recipe("rocm-env-sdk", self._pair).version) == rocm
        )

    def _default_or_stand_in(self) -> Sdk | None:
        """None if the default SDK can be had; else the first other source that serves."""
        if WINDOWS:
            raise SdkError(
                f"No ROCm {self._pair['rocm']} SDK was found, and Windows has no default one.", WHEEL_REMEDY
            )
        rocm, settings = self._pair["rocm"], self._request.settings
        if not self._default_is_for(rocm):
            raise SdkError(
                f"rocm-env-sdk {rocm} is missing: that ROCm is neither installed nor the default SDK's.",
                "Install it and name it with --sdk DIR, or fetch it with --sdk therock or --sdk conda-forge.",
            )
        if self._request.dry_run:
            return None
        try:
            fetch_support(self._resolver.support("rocm-env-sdk", self._pair), settings)
        except UnavailableError as error:
            failures = [error.message]
        else:
            return None
        others: list[Callable[[], Sdk]] = [lambda: conda_forge_sdk(rocm, settings)]
        if settings.rocm_index:  # several gigabytes, so never unasked
            others.append(lambda: therock_sdk(self._rocm, settings))
        for other in others:
            try:
                return other()
            except SdkError as error:
                failures.append(error.message)
        raise no_source_serves(failures)
