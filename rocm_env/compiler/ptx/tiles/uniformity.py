"""Finds the blocks that all lanes of a wave run together, and the values that are the same in all of them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rocm_env.compiler.nvcc_meaning.control_flow import flood

Edges = Mapping[str, Sequence[str]]

_EXIT = "the end"
_SAME_FOR_ALL = (
    r"llvm\.(?!amdgcn|read)|llvm\.amdgcn\.(?:workgroup\.id|implicitarg\.ptr|dispatch\.ptr|kernarg)"
)
_DIFFERS = re.compile(rf"alloca |atomicrmw |cmpxchg |(?:\w*tail )?call (?![^@\"]*@(?:{_SAME_FOR_ALL}))")


class Dominators:
    def __init__(self, root: str, successors: Edges, predecessors: Edges) -> None:
        self._order: dict[str, int] = {}  # of finishing, so the root is last
        path, seen = [(root, iter(successors[root]))], {root}
        while path:
            following = next((each for each in path[-1][1] if each not in seen), None)
            if following is None:
                self._order[path.pop()[0]] = len(self._order)
            else:
                seen.add(following)
                path.append((following, iter(successors[following])))
        self.parent = {root: root}
        changed = True
        while changed:
            changed = False
            for block in list(self._order)[-2::-1]:
                nearest = self.common(each for each in predecessors[block] if each in self.parent)
                changed |= self.parent.get(block) != nearest
                self.parent[block] = nearest

    def common(self, blocks: Iterable[str]) -> str:
        pending = set(blocks)
        while len(pending) > 1:
            deepest = min(pending, key=self._order.__getitem__)
            pending = pending - {deepest} | {self.parent[deepest]}
        return pending.pop()


class Flow:
    """It errs on the safe side: whatever depends on a thread's number, or on PTX, may differ."""

    def __init__(
        self,
        ends: Mapping[str, str],
        instructions: Mapping[str, str],
        operands: Edges,
        homes: Mapping[str, str],
    ) -> None:
        """`ends` has each block's terminator, and the other three describe each value."""
        # A wave that traps goes no further, so what only leads to a trap does not split it.
        self._successors = {block: re.findall(r"label %([-\w.$]+)", end) for block, end in ends.items()}
        self._successors.update({block: [_EXIT] for block, end in ends.items() if end.startswith("  ret")})
        self._successors[_EXIT] = []
        self._predecessors: dict[str, list[str]] = defaultdict(list)
        for block, targets in self._successors.items():
            for target in targets:
                self._predecessors[target].append(block)
        self.dominators = Dominators(next(iter(ends)), self._successors, self._predecessors)
        self._meetings = Dominators(_EXIT, self._predecessors, self._successors).parent
        self._split: set[str] = set()  # blocks that only some lanes may run
        self._splitting: set[str] = set()
        self._differing: set[str] = set()
        self._propagate(ends, instructions, operands, homes)

    def _propagate(
        self,
        ends: Mapping[str, str],
        instructions: Mapping[str, str],
        operands: Edges,
        homes: Mapping[str, str],
    ) -> None:
        users = defaultdict(list)
        for value, used in operands.items():
            for operand in used:
                users[operand].append(value)
        conditions = {
            block: found[1]
            for block, end in ends.items()
            if (found := re.match(r"  \w+ i\d+ (%[-\w.$]+)", end))
        }
        fresh = {value for value, instruction in instructions.items() if _DIFFERS.match(instruction)}
        while fresh:
            self._differing |= flood(fresh, users.__getitem__)
            for block, condition in conditions.items():
                if condition in self._differing and block not in self._splitting:
                    self._splitting.add(block)
                    self._split |= self._until_meeting(block)
            fresh = {
                value
                for value, home in homes.items()
                if value not in self._differing
                and not (
                    self.chooses_alike(home) if instructions[value][:4] == "phi " else self.is_whole(home)
                )
            }

    def _until_meeting(self, block: str) -> set[str]:
        meeting = self._meetings.get(block)
        reached = flood(
            self._successors[block], lambda each: () if each == meeting else self._successors[each]
        )
        return reached - {meeting}

    def is_whole(self, block: str) -> bool:
        return block not in self._split

    def chooses_alike(self, block: str) -> bool:
        """Whether all lanes come to the block by the same edge."""
        return all(self.is_whole(each) and each not in self._splitting for each in self._predecessors[block])

    def is_uniform(self, value: str) -> bool:
        return value not in self._differing
