"""Checks the GPUs, and what the user may do with them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from rocm_env.core.machine import long_paths_work, system_root
from rocm_env.core.system import WINDOWS
from rocm_env.doctor.result import Result
from rocm_env.targets import Gpu
from rocm_env.targets.gpus import OVERRIDE_VARIABLE, overridden_processor
from rocm_env.targets.target import GENERICS

_ALLOW_LONG_PATHS = (
    r"reg add HKLM\SYSTEM\CurrentControlSet\Control\FileSystem /v LongPathsEnabled /t REG_DWORD /d 1 /f"
)


def check_path_limit() -> list[Result]:
    if not WINDOWS:
        return []
    if long_paths_work():
        return [Result("paths", "ok", "Paths may be longer than 260 characters.")]
    message = "Windows limits paths to 260 characters, which a build may pass."
    return [Result("paths", "warning", message, f"As an administrator, run `{_ALLOW_LONG_PATHS}`.")]


def check_gpus(gpus: Sequence[Gpu]) -> Result:
    if not gpus and WINDOWS:
        remedy = "Tests need one. Install AMD's driver, and activate the environment with the ROCm wheels."
        return Result("gpus", "warning", "hipInfo lists no AMD GPU.", remedy)
    if not gpus:
        remedy = (
            "Builds need none, and tests then use the simulator. If there is one, load the amdgpu driver."
        )
        return Result("gpus", "warning", "No AMD GPU was found.", remedy)
    listing = ", ".join(gpu.physical + ("" if gpu.visible else " (hidden)") for gpu in gpus)
    visible = [gpu for gpu in gpus if gpu.visible]
    if not visible:
        remedy = "Unset or correct ROCR_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES."
        return Result("gpus", "failed", f"Every GPU is hidden: {listing}.", remedy)
    largest = max(visible, key=lambda gpu: gpu.simd_count)
    if largest.effective != visible[0].effective:
        message = f"{listing}. Device 0 is {visible[0].physical}, not the largest GPU, {largest.physical}."
        return Result("gpus", "warning", message, f"export ROCR_VISIBLE_DEVICES={gpus.index(largest)}")
    return Result("gpus", "ok", f"{listing}, from {gpus[0].source}.")


def check_access(gpus: Sequence[Gpu], environ: Mapping[str, str]) -> Result:
    if not any(gpu.source == "KFD" for gpu in gpus):
        return Result("access", "skipped", "The amdgpu driver lists no GPU.")
    names = ["kfd", *(f"dri/renderD{gpu.render_minor}" for gpu in gpus if gpu.visible and gpu.render_minor)]
    for name in names:
        device = system_root(environ) / "dev" / name
        if not os.path.exists(device):
            remedy = "Start the container with --device /dev/kfd --device /dev/dri."
            return Result("access", "failed", f"/dev/{name} does not exist.", remedy)
        if not os.access(device, os.R_OK | os.W_OK):
            remedy = "Run `sudo usermod -aG render,video $USER`, and log in again."
            return Result("access", "failed", f"You may not open /dev/{name}.", remedy)
    return Result("access", "ok", "You may open /dev/kfd and the GPUs' render nodes.")


def check_override(gpus: Sequence[Gpu], environ: Mapping[str, str]) -> Result:
    settings = {
        name: value for name, value in environ.items() if name.startswith(OVERRIDE_VARIABLE) and value
    }
    if not settings:
        return Result("override", "ok", f"{OVERRIDE_VARIABLE} is not set.")
    for name, value in settings.items():
        if overridden_processor(value) is None:
            remedy = "Unset it, or write it as 11.0.0 (for gfx1100)."
            return Result("override", "failed", f"{name}={value} is not a GPU's version.", remedy)
    unset = f"unset {' '.join(settings)}"
    changed = [gpu for gpu in gpus if gpu.visible and gpu.effective != gpu.physical]
    for gpu in changed:
        if not any({gpu.physical, gpu.effective} <= set(members) for members in GENERICS.values()):
            message = (
                f"{OVERRIDE_VARIABLE} runs a {gpu.physical} as {gpu.effective}, whose instructions differ."
            )
            return Result("override", "failed", message, f"Run `{unset}`, and build for {gpu.physical}.")
    if changed:
        message = f"{OVERRIDE_VARIABLE} runs a {changed[0].physical} as {changed[0].effective}."
        return Result(
            "override", "warning", message, f"Packages must be for {changed[0].effective}, or `{unset}`."
        )
    return Result("override", "warning", f"{OVERRIDE_VARIABLE} is set, and changes no GPU here.", unset)
