"""Finds the rows of the table that a mnemonic such as `cvt.rn.f16x2.f32` fits."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from rocm_env.port.ptx.table import GROUPS, REASONS
from rocm_env.port.ptx.tokens import PtxError

TYPE = re.compile(r"pred|[bsu]\d+|(?:b?f|tf)(?:16|32|64)(?:x2)?|e\dm\d(?:x2)?")


@dataclass(frozen=True)
class Slot:
    choices: tuple[str, ...]
    optional: bool


@dataclass(frozen=True)
class Row:
    group: str
    pattern: str
    slots: tuple[Slot, ...]  # the first holds the opcodes
    operands: tuple[str, ...]
    function: str  # empty for the opcode

    def fits(self, words: list[str]) -> bool:
        ordered = [word for word in words if _has_place(word)]
        free = [word for word in words[1:] if not _has_place(word)]
        for slot in self.slots[1:]:
            pool = ordered if _has_place(slot.choices[0]) else free
            candidates = pool[:1] if pool is ordered else pool
            if found := next((word for word in candidates if word in slot.choices), None):
                pool.remove(found)
            elif not slot.optional:
                return False
        return not ordered and not free


def _has_place(word: str) -> bool:
    return word in ("row", "col") or bool(TYPE.fullmatch(word))


@cache
def all_rows() -> list[Row]:
    return [
        Row(
            group=group,
            pattern=row[0],
            slots=tuple(Slot(tuple(s.rstrip("?").split("|")), s.endswith("?")) for s in row[0].split(".")),
            operands=tuple(row[1].split()),
            function="".join(row[2:]),
        )
        for group, rows in GROUPS.items()
        for row in rows
    ]


def is_opcode(word: str) -> bool:
    return any(word in row.slots[0].choices for row in all_rows())


def reason_against(name: str) -> str:
    return next((reason for pattern, reason in REASONS if re.search(pattern, name)), "")


def not_translated(name: str) -> PtxError:
    reason = reason_against(name)
    return PtxError(f"{name} is not translated{f': {reason}' if reason else ''}")


@lru_cache(maxsize=4096)
def rows_of(mnemonic: str) -> list[Row]:
    """Never empty. The rows differ in their operands."""
    words = mnemonic.split(".")
    if rows := [row for row in all_rows() if words[0] in row.slots[0].choices and row.fits(words)]:
        return rows
    raise not_translated(mnemonic)
