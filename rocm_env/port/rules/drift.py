"""Spellings that torch has dropped, where the new one means the same."""

from __future__ import annotations

import re

from rocm_env.port.source import Source

_RENAMED = {"AT_CHECK": "TORCH_CHECK"}
_TYPE_CALL = re.compile(r"(?:\.|->)\s{0,80}(type)\s{0,80}\(\s{0,80}\)\s*$")
_THC_STATE = re.compile(r"THCState\s*\*\s*\w+\s*=\s*(at::globalContext\(\)\.lazyInitCUDA\(\))")


def follow_torch(source: Source) -> None:
    for use in source.find({word for word in source.words if word.startswith("AT_DISPATCH_")}):
        for start, end in _leading_arguments(source, use.end()):
            if call := _TYPE_CALL.search(source.code, start, end):
                source.replace(*call.span(1), "scalar_type")
                source.report(start, "DRIFT", "mended", "A dispatch on type() becomes one on scalar_type().")
    for use in source.find(_RENAMED.keys() - source.own_macros):
        source.replace(*use.span(), _RENAMED[use[0]])
        source.report(use.start(), "DRIFT", "mended", f"{use[0]} becomes {_RENAMED[use[0]]}.")
    for use in source.find({"THCState"}):
        if state := _THC_STATE.match(source.code, use.start()):
            source.replace(*state.span(1), "nullptr")
            source.report(use.start(), "DRIFT", "mended", "torch no longer has a THCState to ask for.")


def _leading_arguments(source: Source, after_name: int) -> list[tuple[int, int]]:
    """A dispatch macro's arguments, up to the string that names the operation."""
    head = re.split('[";]', source.code[after_name : after_name + 400], maxsplit=1)[0]
    commas = [after_name + index for index, character in enumerate(head) if character == ","]
    return list(zip([after_name, *commas], commas, strict=False))
