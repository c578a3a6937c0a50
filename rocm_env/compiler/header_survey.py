"""What a list of stored headers reads, mentions and defines: all that decides whether a file can share it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

_NOT_CODE = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|R"(\w{0,16})\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.S
)
_BLANK_ALL_BUT_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))  # four times as quick as matching words
_PROBED = re.compile(rb'__has_include(?:_next)?\s*\(\s*[<"]([^>"]+)')
_MARKER_OR_MACRO = re.compile(r'\n#(?: \d+ "(.)|(?:define|undef) (\w+))')


def _lines(names: Iterable[str]) -> str:
    """Searching one string is quicker than loading a set of 100,000 names for each compile."""
    return "\n" + "".join(f"{name}\n" for name in sorted(names))


def _is_listed(macro: str, lines: str) -> bool:
    return f"\n{macro.partition('(')[0]}\n" in lines


@dataclass(frozen=True)
class Survey:
    mentioned: str
    changed: str
    headers: list[str]  # as they could be spelled in an #include
    probed: list[str]  # asked for with __has_include

    def mentions(self, macro: str) -> bool:
        return _is_listed(macro, self.mentioned)

    def changes(self, macro: str) -> bool:
        return _is_listed(macro, self.changed)

    def is_shadowed_by(self, folder: str, *, searched_last: bool) -> bool:
        """Whether the headers would have found another file, had this folder been searched."""
        present = set(os.listdir(folder))
        names = self.probed if searched_last else (*self.headers, *self.probed)
        return any(name.partition("/")[0] in present and os.path.isfile(f"{folder}/{name}") for name in names)


def survey_of(preprocessed: str, files: Sequence[str], folders: Sequence[str]) -> Survey:
    """`preprocessed` is the output of `-E -dD`, which read `files` by searching `folders`."""
    changed, in_header = set(), False
    for marker, macro in _MARKER_OR_MACRO.findall(preprocessed):
        if marker:
            in_header = marker != "<"
        elif in_header:
            changed.add(macro)
    words: set[bytes] = set()
    probed: set[str] = set()
    for file in files:
        text = Path(file).read_bytes().replace(b"\\\n", b"")
        words.update(_NOT_CODE.sub(b" ", text).translate(_BLANK_ALL_BUT_WORDS).split())
        probed.update(os.fsdecode(name) for name in _PROBED.findall(text))
    headers = {
        file[len(folder) + 1 :] for file in files for folder in folders if file.startswith(f"{folder}/")
    }
    # A probe that the store answers comes out the same whatever else is searched.
    unanswered = [name for name in probed if not any(os.path.isfile(f"{at}/{name}") for at in folders)]
    return Survey(
        _lines(word.decode() for word in words), _lines(changed), sorted(headers), sorted(unanswered)
    )
