"""Follows the names that macros paste together, which no search for whole words finds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from rocm_env.port.source import Source

_PASTING = re.compile(r"\b\w+(?:\s*##\s*\w+)+")
_PARAMETERS = re.compile(r"\s*\w+\(([^)]*)\)")
_LONGEST_MACRO = 20_000
_MOST_PIECES = 8


class Pasting:
    def __init__(self, source: Source, found: re.Match[str], parameters: Set[str]) -> None:
        self.source, (self.start, self.end) = source, found.span()
        pieces = re.split(r"\s*##\s*", found[0])[:_MOST_PIECES]
        self.prefix = "" if pieces[0] in parameters else pieces[0]
        self._pattern = re.compile("".join(r"(\w+)" if each in parameters else each for each in pieces))

    def may_give(self, names: Iterable[str], words: Set[str]) -> list[str]:
        """Those of `names` that it makes from some of `words`."""
        matches = (self._pattern.fullmatch(name) for name in names if name.startswith(self.prefix))
        return [match[0] for match in matches if match and words >= set(match.groups())]


def pastings(source: Source) -> Iterator[Pasting]:
    """Those that start with a fixed piece."""
    for directive in source.directives if "##" in source.code else ():
        head = _PARAMETERS.match(directive.argument) if directive.name == "define" else None
        if head and directive.end - directive.start < _LONGEST_MACRO:
            parameters = {name.strip() for name in head[1].split(",")}
            found = _PASTING.finditer(source.code, directive.argument_start + head.end(), directive.end)
            yield from (each for match in found if (each := Pasting(source, match, parameters)).prefix)


def rename_prefixes(sources: Sequence[Source], names: Mapping[str, str]) -> None:
    """As in `cublas##TYPE##gemm`."""
    found = [each for source in sources for each in pastings(source) if each.prefix.lower().startswith("cu")]
    words = set[str]().union(*(source.words for source in sources)) if found else set()
    for pasting in found:
        given = pasting.may_give(names, words)
        prefixes = {names[name].removesuffix(name.removeprefix(pasting.prefix)) for name in given}
        if len(prefixes) == 1 and pasting.prefix not in names:
            pasting.source.replace(pasting.start, pasting.start + len(pasting.prefix), prefixes.pop())
            pasting.source.report(pasting.start, "NAME", "mended", "CUDA's names get their HIP spellings.")
