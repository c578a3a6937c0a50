"""What a list of stored headers reads, mentions and defines: all that decides whether a file can share it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rocm_env.core.checked_json import read_checked, write_checked
from rocm_env.core.digests import value_digest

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
    meaning: str  # equal for two orders of includes that give the same program

    def mentions(self, macro: str) -> bool:
        return _is_listed(macro, self.mentioned)

    def changes(self, macro: str) -> bool:
        return _is_listed(macro, self.changed)

    def is_shadowed_by(self, folder: str, *, searched_last: bool) -> bool:
        """Whether the headers would have found another file, had this folder been searched."""
        present = set(os.listdir(folder))
        names = self.probed if searched_last else (*self.headers, *self.probed)
        return any(name.partition("/")[0] in present and os.path.isfile(f"{folder}/{name}") for name in names)


def _scanned(files: list[str], scans: Path) -> tuple[list[str], list[str]]:
    """The words of their code, and what they probe for. Kept, as most surveys read the same stored files."""
    path = scans / value_digest(files)
    if kept := read_checked(path):
        words, probed = kept
        return words.split(), probed
    texts = [Path(file).read_bytes().replace(b"\\\n", b"") for file in files]
    code = b" ".join(_NOT_CODE.sub(b" ", text) for text in texts)
    words = b" ".join(set(code.translate(_BLANK_ALL_BUT_WORDS).split())).decode()
    probed = [os.fsdecode(name) for text in texts for name in _PROBED.findall(text)]
    write_checked(path, [words, probed])
    return words.split(), probed


def survey_of(
    preprocessed: str, files: Sequence[str], folders: Sequence[str], scans: Path, meaning: str
) -> Survey:
    """`preprocessed` is the output of `-E -dD`, which read `files` by searching `folders`."""
    changed, in_header = set(), False
    for marker, macro in _MARKER_OR_MACRO.findall(preprocessed):
        if marker:
            in_header = marker != "<"
        elif in_header:
            changed.add(macro)
    words: set[str] = set()
    probed: set[str] = set()
    for _, neighbours in groupby(sorted(map(os.path.split, files)), key=lambda parts: parts[0]):
        their_words, their_probes = _scanned([f"{folder}/{name}" for folder, name in neighbours], scans)
        words.update(their_words)
        probed.update(their_probes)
    starts = [f"{folder}/" for folder in folders]
    headers = {file[len(start) :] for file in files for start in starts if file.startswith(start)}
    # A probe that the store answers comes out the same whatever else is searched.
    unanswered = [name for name in probed if not any(os.path.isfile(f"{at}/{name}") for at in folders)]
    return Survey(_lines(words), _lines(changed), sorted(headers), sorted(unanswered), meaning)
