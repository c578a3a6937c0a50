"""Says from a statement's source text whether the compiler will refuse it."""

from __future__ import annotations

import re

from rocm_env.port.ptx.forms import form_of
from rocm_env.port.ptx.mnemonics import is_opcode, not_translated, reason_against, rows_of
from rocm_env.port.ptx.syntax import Declaration, Instruction, Register, parse
from rocm_env.port.ptx.table import SPECIAL_REGISTERS
from rocm_env.port.ptx.tokens import PtxError

GAP = "\0"  # stands for text that a macro supplies

_PASTED_OPERAND = re.compile(r"(?<=[\w.:])%\d+|%=")
_WHOLE_MNEMONIC = re.compile(r"(?:^|[;{}\n])\s*(?:@!?\S+\s+)?([a-z]\w*\.[\w.:]+)(?=[\s;])")
_START_OF_MNEMONIC = re.compile(r"(?:^|[;{}\n])\s*(?:@!?\S+\s+)?([a-z]\w*\.[\w.:]*)\0")
_UNKNOWN_SPECIAL = re.compile(r"%(?:n?smid|gridid|\w*cluster\w*|envreg\d+|pm\d\w*|\w+_smem_\w+)(?:\.\w)?")


def _check_whole(text: str) -> None:
    items = parse(text)
    has_vector_registers = any(isinstance(item, Declaration) and item.length > 1 for item in items)
    for item in items:
        if isinstance(item, Instruction):
            if not has_vector_registers:  # one name then stands for several operands
                form_of(item)
            for name in (each.name for each in item.operands if isinstance(each, Register)):
                if name not in SPECIAL_REGISTERS and _UNKNOWN_SPECIAL.fullmatch(name):
                    raise not_translated(name)


def _check_pieces(text: str) -> None:
    for mnemonic in _WHOLE_MNEMONIC.findall(text):
        if is_opcode(mnemonic.partition(".")[0]) or reason_against(mnemonic):
            rows_of(mnemonic)
    for start in _START_OF_MNEMONIC.findall(text):
        if not is_opcode(start.partition(".")[0]) and reason_against(start):
            raise not_translated(start.rstrip("."))


def refusal(text: str) -> str | None:
    text = _PASTED_OPERAND.sub(lambda found: "0" if found[0] == "%=" else GAP, text)
    text = re.sub(r"%\[\w+\]", "%0", text)
    try:
        (_check_pieces if GAP in text else _check_whole)(text)
    except PtxError as error:
        return str(error)
    return None
