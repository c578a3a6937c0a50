"""The names that a statement can see: its operands, its own registers and labels, and its neighbours'."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rocm_env.port.ptx.forms import type_bits
from rocm_env.port.ptx.mnemonics import not_translated
from rocm_env.port.ptx.syntax import Brace, Declaration, Item, Label
from rocm_env.port.ptx.table import SPECIAL_REGISTERS
from rocm_env.port.ptx.tokens import PtxError

CARRY = "the carry flag"  # no register can have this name

_COMPONENTS = {"r": "x", "g": "y", "b": "z", "a": "w"}


@dataclass(frozen=True)
class Variable:
    code: str  # C++
    bits: int
    is_writable: bool = True


@dataclass(eq=False)
class Block:
    outer: Block | None
    is_closed: bool = False  # within this statement
    declarations: dict[str, Declaration] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)


def blocks_of(items: Sequence[Item]) -> list[Block]:
    """The block that each item lies in, with its labels. Declarations are left to be added in their order."""
    current, blocks = Block(None), []
    for index, item in enumerate(items):
        if isinstance(item, Label):
            if item.name in current.labels:
                raise PtxError(f"the label {item.name} is defined twice")
            current.labels[item.name] = f"label{index}"
        elif isinstance(item, Brace) and item.opens:
            current = Block(current)
        elif isinstance(item, Brace):
            current.is_closed = current.outer is not None
            current = current.outer or current
        blocks.append(current)
    return blocks


def lasting_declarations(items: Sequence[Item]) -> dict[str, Declaration]:
    """Those that later statements can see."""
    pairs = zip(items, blocks_of(items), strict=True)
    return {item.name: item for item, block in pairs if isinstance(item, Declaration) and not block.is_closed}


def _register_type(bits: int) -> str:
    return "pred" if bits == 1 else f"b{bits}"


class Registers:
    """`lasting` holds those of other statements. p0 points at the operands, and p1 and up at these."""

    def __init__(self, operand_bits: Mapping[int, int], lasting: Mapping[str, Declaration]) -> None:
        self._operand_bits, self._lasting = operand_bits, lasting
        self._variables: dict[tuple[Block | None, str], Variable] = {}
        self.definitions: list[str] = []
        self.shared: list[str] = []  # the names that need a slot of the enclosing function

    def _define(self, key: tuple[Block | None, str], bits: int, slot: str = "") -> Variable:
        if key not in self._variables:
            name, type_ = f"r{len(self._variables)}", _register_type(bits)
            self._variables[key] = Variable(name, bits)
            self.definitions.append(
                f"auto& {name} = in_slot<{type_}>({slot});" if slot else f"{type_} {name} = 0;"
            )
        return self._variables[key]

    def share(self, name: str, bits: int) -> Variable:
        if name not in self.shared:
            self.shared.append(name)
        return self._define((None, name), bits, f"p{self.shared.index(name) + 1}")

    def declaration(self, name: str, block: Block | None) -> tuple[Declaration | None, Block | None]:
        while block and name not in block.declarations:
            block = block.outer
        return (block.declarations[name], block) if block else (self._lasting.get(name), None)

    def variable(self, name: str, block: Block) -> Variable:
        if name[0] == "%" and name[1:].isdigit() and len(name) < 8:
            if (bits := self._operand_bits.get(int(name[1:]))) not in (1, 8, 16, 32, 64, 128):
                raise PtxError(f"the statement has no operand {name} of a register's size")
            return self._define((None, name), max(bits, 8), f"p0 + {int(name[1:])}")
        base, _, component = name.partition(".")
        declared, owner = self.declaration(base, block)
        if not declared:
            if name in SPECIAL_REGISTERS:
                return Variable(SPECIAL_REGISTERS[name], 64, is_writable=False)
            if name[0] == "%":
                raise not_translated(name)
            raise PtxError(f"{name} is not a register of this function; pass a variable as an operand")
        component = _COMPONENTS.get(component, component)
        if component not in (list("xyzw"[: declared.length]) if declared.length > 1 else [""]):
            raise PtxError(f"{name} is not a single register")
        bits, name = type_bits(declared.type), f"{base}.{component}"
        return self._define((owner, name), bits) if owner and owner.is_closed else self.share(name, bits)

    def label(self, name: str, block: Block | None) -> str:
        while block and name not in block.labels:
            block = block.outer
        if not block:
            raise PtxError(f"a branch to {name}, which is outside its asm statement, is not translated")
        return block.labels[name]
