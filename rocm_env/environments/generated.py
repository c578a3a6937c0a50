"""The small packages that rocm-env writes itself: adapters, and what torch has removed. A link names each."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rocm_env.core.errors import InputError
from rocm_env.environments.wheel_files import write_pure_wheel

GENERATED = "rocm-env:"
_SHIPPED = Path(__file__).with_name("shipped")
_PACKAGE = Path(__file__).parents[1]
_AFTER_IMPORT = _PACKAGE / "core/after_import.py"


@dataclass(frozen=True)
class Generated:
    version: str
    summary: str
    files: Mapping[str, Path] = field(default_factory=dict)  # by their places in site-packages
    start_up: str = ""  # a line that Python runs when it starts
    requires: tuple[str, ...] = ()


def _adapter(module: str, version: str) -> Generated:
    """Its version is that of the release whose interface it has, since programs check for one."""
    folder = _SHIPPED / module
    files = {f"{module}/{path.relative_to(folder).as_posix()}": path for path in sorted(folder.rglob("*.py"))}
    files[f"{module}/_attention.py"] = _SHIPPED / "_attention.py"
    summary = f"An adapter that gives the attention of {module} on torch's own. It is not the original."
    return Generated(f"{version}+rocmenv.adapter", summary, files)


def _restoration(function: str, summary: str, requires: tuple[str, ...] = ()) -> Generated:
    package = f"_rocm_env_{function}"
    files = {f"{package}/__init__.py": _SHIPPED / "restored.py", f"{package}/after_import.py": _AFTER_IMPORT}
    start_up = f"import {package} as m, {package}.after_import as a; m.{function}(a.around_import)"
    return Generated("1", summary, files, start_up, requires)


def _cuda_answers() -> Generated:
    """A copy of the hook of `rocm-env run`, with the modules that it imports."""
    package = "_rocm_env_cuda_answers"
    files: dict[str, Path] = {}
    waiting = [_PACKAGE / "project/hooks/cuda_answers.py"]
    while waiting:
        path = waiting.pop()
        files[f"{package}/{path.relative_to(_PACKAGE).as_posix()}"] = path
        for dots, module in re.findall(r"(?m)^ *from (\.+)([\w.]+) import", path.read_text("utf-8")):
            imported = path.parents[len(dots) - 1] / f"{module.replace('.', '/')}.py"
            waiting += [] if imported in files.values() else [imported]
    start_up = f"import {package}.project.hooks.cuda_answers as m; m.install()"
    return Generated("1", "Answers code that is written for NVIDIA GPUs as one would", files, start_up)


def _table() -> dict[str, Generated]:
    return {
        "flash-attn": _adapter("flash_attn", "2.8.3"),
        "xformers": _adapter("xformers", "0.0.32"),
        "rocm-env-functional-tensor": _restoration(
            "functional_tensor", "Restores torchvision.transforms.functional_tensor"
        ),
        "rocm-env-cuda-answers": _cuda_answers(),
        "rocm-env-empty-tensors": _restoration(
            "empty_tensors", "Restores torchvision's helpers for empty tensors"
        ),
        "rocm-env-load-slices": _restoration("load_slices", "Lets torch.load read slices"),
        "rocm-env-torch-six": _restoration("torch_six", "Restores torch._six"),
        "rocm-env-torchaudio-io": _restoration(
            "torchaudio_io", "Restores torchaudio.load, save and info, on soundfile", ("soundfile",)
        ),
    }


def generated(link: str) -> tuple[str, Generated]:
    """Its name and its description. `rocm-env:NAME=VALUE` is a package that sets a variable."""
    name = link.removeprefix(GENERATED)
    variable, is_variable, value = name.partition("=")
    if is_variable:
        start_up = f"import os; os.environ.setdefault({variable!a}, {value!a})"
        name = f"rocm-env-{variable.lower().replace('_', '-')}"
        return name, Generated("1", f"Sets {variable} when Python starts", start_up=start_up)
    if name not in _table():
        raise InputError(f"This rocm-env does not know {link}.", "Use a newer one.")
    return name, _table()[name]


def write_generated(link: str, folder: Path) -> Path:
    name, package = generated(link)
    files = {place: path.read_bytes() for place, path in package.files.items()}
    if package.start_up:
        files[f"_{name.replace('-', '_')}.pth"] = f"{package.start_up}\n".encode()
    fields = [f"Summary: {package.summary}", *(f"Requires-Dist: {each}" for each in package.requires)]
    return write_pure_wheel(folder, name, package.version, fields, files)
