"""Which lane holds each element of a matrix instruction's operands, and at which bit of the operand.

The layouts are those that AMD's matrix instruction calculator prints. It has no gfx950, whose deeper
forms are given gfx942's rule.
"""

from __future__ import annotations

from dataclasses import dataclass

Spot = tuple[int, int]  # lane and bit


@dataclass(frozen=True)
class Cdna:
    """MFMA on 64 lanes. One instruction multiplies `blocks` independent pairs of matrices."""

    size: int
    depth: int
    blocks: int
    repeated = False

    def factor(self, block: int, line: int, k: int, width: int) -> Spot:
        """`line` is a row of A or a column of B."""
        stride = self.size * self.blocks
        group, element = divmod(k, self.depth * stride // 64)
        return group * stride + block * self.size + line, element * width

    def result(self, block: int, row: int, column: int, width: int) -> Spot:
        """Runs of four rows (for doubles, single rows) fill the lanes, and then further registers."""
        run = 1 if width == 64 else 4
        side_by_side = min(self.blocks, max(64 * run // self.size**2, 1))
        layer, beside = divmod(block, side_by_side)
        place = ((layer * self.size + row) // run * side_by_side + beside) * self.size + column
        return place % 64, (place // 64 * run + row % run) * width


@dataclass(frozen=True)
class Rdna3:
    """WMMA on gfx11, on 32 lanes. Both halves of the wave hold all of A and B."""

    upper_halves: bool = False  # where 16-bit results go
    size, depth, blocks, repeated = 16, 16, 1, True

    def factor(self, block: int, line: int, k: int, width: int) -> Spot:
        return line, k * width

    def result(self, block: int, row: int, column: int, width: int) -> Spot:
        return row % 2 * 16 + column, row // 2 * 32 + 16 * self.upper_halves


@dataclass(frozen=True)
class Rdna4:
    """WMMA on gfx12, on 32 lanes."""

    depth: int
    size, blocks, repeated = 16, 1, False

    def factor(self, block: int, line: int, k: int, width: int) -> Spot:
        """The halves of the wave take turns along k, 64 bits at a time where there are that many."""
        run = min(64 // width, self.depth // 2)
        turn, element = divmod(k, run)
        return turn % 2 * 16 + line, (turn // 2 * run + element) * width

    def result(self, block: int, row: int, column: int, width: int) -> Spot:
        return row // 8 * 16 + column, row % 8 * width


Layout = Cdna | Rdna3 | Rdna4
