"""What a package says about itself."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from rocm_env.audit.elf import Bytes
from rocm_env.binary.offload_bundle import canonical_arch
from rocm_env.core.errors import InputError
from rocm_env.core.job import HANDOVER_FOLDER

MAX_METADATA_BYTES = 64 << 20

# A pin to one minor release. A bare lower bound does not say what the package was built against.
_CONDA_PIN = re.compile(r"(?:rocm-torch-abi|pytorch|libtorch) +(?:=*|>=(?=\S+,<))(\d+\.\d+)")
_WHEEL_PIN = re.compile(r"^Requires-Dist: *torch *\(?(?:==|~=)(\d+\.\d+)", re.MULTILINE)
_LOCAL_VERSION = re.compile(r"^Version: \S*\+\S*?(?:torch|pt)\.?(2)\.?(\d{1,2})", re.MULTILINE)


@dataclass
class Metadata:
    is_conda: bool = False
    torch_version: str = ""
    archs: list[str] | None = None  # stated only by our own packages
    placeholders: dict[str, bytes] = field(default_factory=dict)  # text that the installer will replace

    def take(self, name: str, data: Bytes) -> bool:
        """Note what the member says. True if it only describes the package, and is never installed."""
        if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
            text = data[:MAX_METADATA_BYTES].decode(errors="replace")
            if pin := _WHEEL_PIN.search(text) or _LOCAL_VERSION.search(text):
                self.torch_version = ".".join(pin.groups())
        if not (self.is_conda and name.startswith("info/")):
            return False
        try:
            if name == "info/index.json":
                pins = filter(None, map(_CONDA_PIN.match, _json(data).get("depends", [])))
                self.torch_version = next((pin[1] for pin in pins), "")
            elif name == f"info/{HANDOVER_FOLDER}/manifest.json":
                self.archs = [canonical_arch(arch) for arch in _json(data)["gfx"]]
            elif name == "info/paths.json":
                self.placeholders = {
                    entry["_path"]: entry["prefix_placeholder"].encode()
                    for entry in _json(data)["paths"]
                    if entry.get("prefix_placeholder") and entry.get("file_mode") == "text"
                }
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"The package's {name} is damaged.", "Download it again.") from None
        return True


def _json(data: Bytes) -> Any:
    return json.loads(data[:MAX_METADATA_BYTES])
