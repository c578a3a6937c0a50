"""Ports the sources that a setup.py has written since the build began. Arguments: the shim's settings."""

from __future__ import annotations

import json
import sys
from dataclasses import replace
from pathlib import Path

from rocm_env.port.porter import plan_port
from rocm_env.settings.port import PortOptions


def main() -> None:
    settings = json.loads(Path(sys.argv[1]).read_bytes())
    torch_dir = Path(settings["torch_dir"]) if settings["torch_dir"] else None
    port = plan_port(Path(settings["root"]), torch_dir, PortOptions(**settings["port_options"]))
    known = set(settings["known"])
    replace(port, changes={name: text for name, text in port.changes.items() if name not in known}).write()
