"""Reads and writes the files that stand in for a Windows command line, which has a limit.

The build's hooks load this package under another name, so the import here is relative.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .byte_order import decode_with_bom

LONGEST_LINE = 8000  # cmd.exe takes 8,191 characters, and Windows itself 32,767

_PIECE = re.compile(r'(\\*)"|\s|.', re.DOTALL)


def split_line(text: str) -> list[str]:
    """A backslash is special only where a run of them ends at a quote."""
    words: list[str] = []
    between, quoted = True, False
    for piece in _PIECE.finditer(text):
        if piece[0].isspace() and not quoted:
            between = True
            continue
        if between:
            words.append("")
            between = False
        if piece[1] is None:
            words[-1] += piece[0]
        else:
            pairs, escaped = divmod(len(piece[1]), 2)
            words[-1] += "\\" * pairs + '"' * escaped
            quoted ^= not escaped
    return words


def read_response_file(path: Path) -> list[str]:
    return split_line(decode_with_bom(path.read_bytes(), errors="replace"))


def write_response_file(path: Path, words: Sequence[str]) -> None:
    """In UTF-16, the one encoding that Microsoft's tools and LLVM's both know for sure."""
    path.write_bytes("\r\n".join(subprocess.list2cmdline([word]) for word in words).encode("utf-16"))


@contextmanager
def within_limit(command: Sequence[str], *options: str) -> Iterator[list[str]]:
    """The command, with its arguments in a file if they are too long. `options` then go before that file."""
    if len(subprocess.list2cmdline(command)) <= LONGEST_LINE:
        yield list(command)
        return
    with tempfile.TemporaryDirectory() as scratch:
        write_response_file(Path(scratch, "arguments.rsp"), command[1:])
        yield [command[0], *options, f"@{Path(scratch, 'arguments.rsp')}"]
