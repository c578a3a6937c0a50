"""Finds this machine's AMD GPUs: from the kernel driver, else from ROCm's own tools."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rocm_env.core.machine import system_root
from rocm_env.targets.target import PROCESSOR, processor_name

TOOL_TIME_LIMIT_SECONDS = 5.0
OVERRIDE_VARIABLE = "HSA_OVERRIDE_GFX_VERSION"

_NAME = r"(gfx[0-9a-f]{3,4})(?::\S*)?[ \t\r]*$"
# Each pattern takes an agent's own name only: rocminfo also lists every ISA that the agent can run.
_TOOLS = (
    (["rocm_agent_enumerator"], rf"^{_NAME}"),
    (["rocminfo"], rf"^\s*Name:\s+{_NAME}"),
    (["hipInfo"], rf"^\s*gcnArchName:\s+{_NAME}"),
    (["rocm-bootstrap-detect", "--unique"], rf"^{_NAME}"),
)


class Gpu(NamedTuple):
    physical: str
    effective: str  # what the run time takes it for, after HSA_OVERRIDE_GFX_VERSION
    source: str
    simd_count: int = 0
    uuid: str = ""
    render_minor: int = 0
    visible: bool = True  # after ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES


def detect_gpus(environ: Mapping[str, str] | None = None) -> list[Gpu]:
    """The AMD GPUs that are really there, in the driver's order, hidden ones too."""
    environ = os.environ if environ is None else environ
    if gpus := _from_kfd(environ):
        return _with_visibility(_opening(gpus, environ) or gpus, environ)
    for command, pattern in _TOOLS:
        found = re.findall(pattern, _tool_output(command, environ), re.MULTILINE)
        if names := [name for name in found if PROCESSOR.fullmatch(name)]:
            return [Gpu(name, name, command[0]) for name in names]
    return []


def overridden_processor(value: str) -> str | None:
    """The processor that a value of HSA_OVERRIDE_GFX_VERSION stands for, if it is well formed."""
    match = re.fullmatch(r"(\d{1,2})\.(\d{1,2})\.(\d{1,2})", value.strip())
    name = processor_name(*map(int, match.groups())) if match else ""
    return name if PROCESSOR.fullmatch(name) else None


def _from_kfd(environ: Mapping[str, str]) -> list[Gpu]:
    nodes = system_root(environ).glob("sys/class/kfd/kfd/topology/nodes/[0-9]*")
    gpus = []
    for node in sorted(nodes, key=lambda node: (len(node.name), node.name)):
        try:
            text = (node / "properties").read_text(errors="replace")
        except OSError:  # a container may read only the nodes that it was given
            continue
        values = {key: int(value) for key, value in re.findall(r"^(\w+) (\d+)\s*$", text, re.MULTILINE)}
        version = values.get("gfx_target_version", 0)
        name = processor_name(version // 10000, version // 100 % 100, version % 100)
        if not PROCESSOR.fullmatch(name):  # a CPU
            continue
        override = environ.get(f"{OVERRIDE_VARIABLE}_{node.name}") or environ.get(OVERRIDE_VARIABLE, "")
        gpus.append(
            Gpu(
                physical=name,
                effective=overridden_processor(override) or name,
                source="KFD",
                simd_count=values.get("simd_count", 0),
                uuid=f"GPU-{values['unique_id']:016x}" if values.get("unique_id") else "",
                render_minor=values.get("drm_render_minor", 0),
            )
        )
    return gpus


def _opening(gpus: Sequence[Gpu], environ: Mapping[str, str]) -> list[Gpu]:
    """ROCr numbers only those whose render node opens. A container may see all in /sys, and be given one."""
    folder = system_root(environ) / "dev/dri"
    return [gpu for gpu in gpus if os.access(folder / f"renderD{gpu.render_minor}", os.R_OK | os.W_OK)]


def _with_visibility(gpus: Sequence[Gpu], environ: Mapping[str, str]) -> list[Gpu]:
    """HIP's list counts within what ROCr's list has left. An empty list hides all."""
    visible = list(range(len(gpus)))
    hip_list = environ.get("HIP_VISIBLE_DEVICES", environ.get("CUDA_VISIBLE_DEVICES"))
    for selection in (environ.get("ROCR_VISIBLE_DEVICES"), hip_list):
        if selection is None:
            continue
        by_name = {str(position): index for position, index in enumerate(visible)}
        by_name |= {gpus[index].uuid.lower(): index for index in visible if gpus[index].uuid}
        visible = []
        for entry in selection.lower().replace(" ", "").split(","):
            if entry not in by_name:  # the run time stops at the first entry that it cannot use
                break
            visible.append(by_name[entry])
    return [gpu._replace(visible=index in visible) for index, gpu in enumerate(gpus)]


def _tool_output(command: list[str], environ: Mapping[str, str]) -> str:
    roots = [environ[name] for name in ("ROCM_HOME", "ROCM_PATH", "HIP_PATH") if environ.get(name)]
    folders = [os.path.join(root, "bin") for root in (*roots, str(system_root(environ) / "opt/rocm"))]
    # TheRock's wheels have hipInfo, the one tool that lists GPUs on Windows, where no PATH may lead to it.
    prefixes = [Path(name) for name in (environ.get("VIRTUAL_ENV"), sys.prefix) if name]
    folders += [str(prefix / "Lib/site-packages/_rocm_sdk_core/bin") for prefix in prefixes]
    program = shutil.which(command[0], path=os.pathsep.join([environ.get("PATH", ""), *folders]))
    if not program:
        return ""
    import logging  # both late: few machines get here, and `rocm-env targets` must start quickly
    import tempfile

    # A file, not a pipe: the child of a killed tool could hold a pipe open past the time limit.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                [program, *command[1:]],
                env=environ,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=TOOL_TIME_LIMIT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            log = logging.getLogger(__name__)
            log.warning("%s did not answer within %g s.", program, TOOL_TIME_LIMIT_SECONDS)
            return ""
        except OSError:
            return ""
        output.seek(0)
        return output.read(1 << 20).decode(errors="replace")
