"""Under `rocm-env run`, tells that this Python was started to run a project's build script.

It then gives way to the supervisor, which runs the same command as `rocm-env build` would.
"""

from __future__ import annotations

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_BACK_END_HOOK = r"\b(?:(?:get_requires|prepare_metadata)_for_)?build_(?:wheel|editable)\b"
_COMPILING_COMMANDS = frozenset({"build", "build_ext", "bdist", "bdist_wheel", "develop", "install"})


def _project_and_purpose(argv: Sequence[str], command: Sequence[str]) -> tuple[str, str] | None:
    """The purpose is `compile`, or `ask` for metadata and the like."""
    script = os.path.basename(argv[0]) if argv else ""
    if script == "setup.py":
        compiles = _COMPILING_COMMANDS.intersection(argv) and not {"-h", "--help"}.intersection(argv)
        return os.path.dirname(os.path.abspath(argv[0])), "compile" if compiles else "ask"
    if script == "_in_process.py":  # pip, build and the others that use pyproject-hooks
        named = " ".join(argv[1:2])
    elif script == "-c" and "backend" in command[-len(argv)]:  # uv
        named = command[-len(argv)]
    else:
        return None
    if hook := re.search(_BACK_END_HOOK, named):
        return os.getcwd(), "compile" if hook[0].startswith("build_") else "ask"
    return None


def hand_over_if_build(supervisor: Sequence[str], argv: Sequence[str], command: Sequence[str]) -> None:
    if found := _project_and_purpose(argv, command):
        os.execv(supervisor[0], [*supervisor, *found, sys.executable, *command[1:]])
