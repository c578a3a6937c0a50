"""Entry point of `rocm-env`.

A command's module has `add_arguments(parser)` and `run(arguments) -> int`. Only the chosen one is
imported, so that quick commands stay quick.
"""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from rocm_env import __version__
from rocm_env.cli.output import print_error, print_json
from rocm_env.core.errors import InputError, RocmEnvError

COMMANDS = {
    "build": "build, audit and test packages into a channel",
    "audit": "check the device code and linkage of a library, wheel or conda package",
    "port": "show what porting a project to HIP mends, and what it cannot",
    "new": "write a recipe for a project",
    "test": "run a package's GPU tests and record the result",
    "sdk": "show which ROCm SDK is used, and why",
    "targets": "explain GPU target names, or detect this machine's",
    "doctor": "check the SDK, the GPUs, torch and the installed extensions",
    "run": "run a command in an environment that builds CUDA sources for HIP",
    "init": "write a pinned pixi workspace for an extension of your own",
    "cache": "show or prune the cache",
}
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, f"See `{self.prog} --help`.")


def _dispatch(argv: Sequence[str]) -> int:
    parser = _Parser(prog="rocm-env", description="Build unmodified CUDA extensions for AMD GPUs.")
    parser.add_argument("--version", action="version", version=f"rocm-env {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if argv and argv[0] == name:
            module = importlib.import_module(f"rocm_env.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    return int(arguments.run(arguments))


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        return _dispatch(argv)
    except RocmEnvError as error:
        failure = error
    except OSError as error:
        failure = RocmEnvError(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except KeyboardInterrupt:
        failure = RocmEnvError("Interrupted.")
        failure.exit_code = INTERRUPTED
    print_error(failure)
    own_arguments = argv[: argv.index("--")] if "--" in argv else argv
    if "--json" in own_arguments:
        empty: dict[str, object] = {"cells": []} if argv[0] == "build" else {}
        print_json({**empty, "error": {"message": failure.message, "remedy": failure.remedy}})
    return failure.exit_code
