"""Orders basic blocks so that running the earliest waiting one reconverges lanes as hardware does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(eq=False)
class Loop:
    """Blocks and inner loops, with every edge going forward except those to `header`."""

    header: str
    members: frozenset[str]
    body: list[str | Loop] = field(default_factory=list)


def _postorder(edges: Mapping[str, Sequence[str]], start: str) -> list[str]:
    order, seen = [], {start}
    stack = [(start, reversed(edges[start]))]
    while stack:
        for successor in stack[-1][1]:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(edges[successor])))
                break
        else:
            order.append(stack.pop()[0])
    return order


def order_blocks(successors: Mapping[str, Sequence[str]], entry: str) -> Loop:
    """The function as an outermost `Loop` that never repeats. Loops with several entries are fine."""
    return _order(successors, Loop(entry, frozenset(successors)))


def _order(successors: Mapping[str, Sequence[str]], loop: Loop) -> Loop:
    """Kosaraju's algorithm, without the edges to the header, finds the inner loops in forward order."""
    edges = {
        block: [target for target in successors[block] if target in loop.members and target != loop.header]
        for block in loop.members
    }
    forward = _postorder(edges, loop.header)[::-1]
    sources: dict[str, list[str]] = {block: [] for block in forward}
    for block in forward:
        for target in edges[block]:
            sources[target].append(block)
    placed = set()
    for block in forward:
        if block in placed:
            continue
        placed.add(block)
        cycle = [block]
        for member in cycle:
            for source in sources[member]:
                if source not in placed:
                    placed.add(source)
                    cycle.append(source)
        repeats = len(cycle) > 1 or block in edges[block]
        loop.body.append(_order(successors, Loop(block, frozenset(cycle))) if repeats else block)
    return loop
