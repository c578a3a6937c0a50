"""Finds the cause in the output of a failed build. Its last lines are mostly a traceback that names none."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

_SHOWN_LINES = 8
_ERROR = re.compile(r"\s*(?:\S+: )*(?:fatal error|error|ERROR)\b:")
_TRACEBACK = "Traceback (most recent call last):"
# These only tell that another program failed, which has said why before.
_SECOND_HAND = re.compile(
    r"CalledProcessError|subprocess-exited-with-error|metadata-generation-failed|Failed (building|to build)"
    r"|[Cc]ommand .* (failed with exit|returned non-zero)|Error (compiling objects|building extension)"
)


def _of_build_system(lines: Sequence[str]) -> list[str]:
    for at, line in enumerate(lines):
        if "CMake Error" in line or line.lstrip().startswith(("ninja: error:", "ninja: fatal:")):
            rest = [each for each in lines[at:] if each.strip()]
            return rest[: next((n for n, each in enumerate(rest) if _TRACEBACK in each), None)]
        if line.lstrip().startswith("FAILED: "):  # the next line is the command, which is long
            rest = [each for each in lines[at + 2 :] if not each.lstrip().startswith("rocm-env: dropped")]
            ends = (n for n, each in enumerate(rest) if re.match(r"\s*(\[\d+/\d+\]|ninja: |FAILED: )", each))
            rest = rest[: next(ends, None)]
            return [line, *rest[next((n for n, each in enumerate(rest) if _ERROR.match(each)), 0) :]]
    return []


def _of_exception(lines: Sequence[str]) -> list[str]:
    """The last one, with the place in the script from which it came."""
    starts = [at for at, line in enumerate(lines) if line.strip() == _TRACEBACK]
    if not starts:
        return []
    margin, frames = lines[starts[-1]].index(_TRACEBACK), lines[starts[-1] + 1 :]
    end = next((at for at, line in enumerate(frames) if line[margin : margin + 1].strip()), len(frames))
    message = frames[end:]
    message = message[: next((at for at, line in enumerate(message) if "[end of output]" in line), None)]
    if not message or _SECOND_HAND.search(message[0]):
        return []
    places = re.findall(r'File "(?:<string>|[^"]*\bsetup\.py)", line (\d+)', "\n".join(frames[:end]))
    return [*message[: _SHOWN_LINES - 1], *(f"{' ' * margin}at setup.py:{line}" for line in places[-1:])]


def _of_other_program(lines: Sequence[str]) -> list[str]:
    errors = [line for line in lines if _ERROR.match(line) and not _SECOND_HAND.search(line)]
    end = next((at for at, line in enumerate(lines) if line.strip() == _TRACEBACK), None)
    return list(dict.fromkeys(errors)) or list(lines[:end][-_SHOWN_LINES:]) or list(lines[-_SHOWN_LINES:])


def real_error(output: str) -> str:
    lines = output.splitlines()
    found = _of_build_system(lines) or _of_exception(lines) or _of_other_program(lines)
    return textwrap.indent(textwrap.dedent("\n".join(found[:_SHOWN_LINES])), "  ")
