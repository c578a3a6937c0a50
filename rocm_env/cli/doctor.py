"""`rocm-env doctor`: what is wrong with this machine or environment, and what to do about it."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path

from rocm_env.cli.output import print_json, print_note
from rocm_env.core.errors import RocmEnvError, SdkError
from rocm_env.doctor import examine
from rocm_env.project.tools import framework_python
from rocm_env.sdk.pythons import active_python, inspect_python
from rocm_env.settings.tool import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  rocm-env doctor
  rocm-env doctor --json"""
    add = parser.add_argument
    add("--torch-from", metavar="PYTHON", help="the Python to check (default: the active environment's)")
    add("--sdk", type=Path, metavar="DIR", help="check the SDK in this directory")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    python = framework_python(arguments.torch_from or load_settings().torch_from)
    results = examine(python or inspect_python(active_python()), arguments.sdk)
    for result in results:
        remedy = f"\n{'':<20}{result.remedy}" if result.remedy else ""
        (print_note if arguments.json else print)(
            f"{result.status:<8}{result.name:<12}{result.message}{remedy}"
        )
    failed = {result.name for result in results if result.status == "failed"}
    if arguments.json:
        print_json({"passed": not failed, "checks": [asdict(result) for result in results]})
    if failed:
        return SdkError.exit_code if failed & {"sdk", "compile"} else RocmEnvError.exit_code
    return 0
