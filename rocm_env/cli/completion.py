"""`rocm-env completion`."""

from __future__ import annotations

import argparse

import shtab

from rocm_env.cli.main import COMMANDS, make_parser
from rocm_env.conda.resolver import is_support
from rocm_env.core.library import recipe_folders, variant_files

EXAMPLES = """examples:
  source <(rocm-env completion bash)
  rocm-env completion zsh > ~/.zfunc/_rocm-env"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(arguments: argparse.Namespace) -> int:
    parser, commands = make_parser(COMMANDS)
    known = {axis: list(variant_files(axis)) for axis in ("gfx", "python", "torch")}
    known["what"] = [name for name in recipe_folders() if not is_support(name)]
    for action in (action for command in commands for action in command._actions):
        if action.dest in known:
            action.choices = known[action.dest]
        if action.nargs != 0 and (action.dest == "what" or not action.choices):
            action.complete = shtab.FILE  # type: ignore[attr-defined]
    print(shtab.complete(parser, arguments.shell))
    return 0
