"""Entry point that ports the sources which a setup.py has written. Argument: the PortOptions, as JSON."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from rocm_env.compiler.session import Session
from rocm_env.port.porter import plan_port
from rocm_env.project.hooks import read_settings
from rocm_env.settings.port import PortOptions


def main() -> None:
    hooks = read_settings(os.environ)
    session, attempt = Session.load(f"{hooks['home']}/session.json"), hooks["attempt"]
    torch_dir = Path(session.torch_dir) if session.torch_dir else None
    port = plan_port(Path(session.source_root), torch_dir, PortOptions(**json.loads(sys.argv[1])))
    done = {*attempt["known"], *attempt["ported"]} if attempt else set()
    replace(port, changes={name: text for name, text in port.changes.items() if name not in done}).write()
