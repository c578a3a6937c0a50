"""Lets the lanes of one wave take a lock in turn, as the threads of an NVIDIA warp do.

A lane that leaves a loop waits there for the rest of its wave. If it holds the lock that they are spinning
for, the wave hangs; and the optimiser moves the release out of the loop even where the source has it inside.
A branch that is never taken, from the release back to the loop's start, makes the release part of the loop.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rocm_env.compiler.nvcc_meaning.control_flow import NAME, Function, Loop, flood

_POINTER = rf"ptr(?: addrspace\(\d+\))? (?P<pointer>[%@]{NAME}|\w+ [^\n]*?\))"
_CONSTANT = r"i\d+ -?\d+"
_ATTEMPTS = [
    re.compile(rf"  (?P<result>%{NAME}) = {operation}")
    for operation in (
        rf"cmpxchg (?:weak |volatile )*{_POINTER}, {_CONSTANT},",
        rf"atomicrmw (?:volatile )?(?:xchg|or|add) {_POINTER}, {_CONSTANT} ",
        rf"load (?:atomic |volatile )+i\d+, {_POINTER}[, ]",
    )
]
_WRITE = re.compile(
    rf"  (?:%{NAME} = )?(?:cmpxchg (?:weak |volatile )*|atomicrmw (?:volatile )?\w+ "
    rf"|store (?:atomic |volatile )*i\d+ \S+, ){_POINTER}[, ]"
)
_ANY_WRITE = re.compile(r"  store |.* = (cmpxchg|atomicrmw) ")
_VALUE = re.compile(rf"%{NAME}")
_DERIVED_POINTER = re.compile(rf"  (%{NAME}) = (?:addrspacecast|getelementptr) ([^!]*)")
_BASE_OR_INDEX = re.compile(rf"[%@]{NAME}|(?<= )-?\d+")
_CALLEE = re.compile(rf"\bcall [^@\n]*(@{NAME})\(")
_INCOMING = re.compile(rf"\[ (.+?), %({NAME}) \]")
_PHI = re.compile(rf"  %{NAME} = (?P<start>phi .*?) \[ ")
_BODY = re.compile(r"(\ndefine [^\n]*\{\n)(.*?)(\n\}\n)", re.DOTALL)


@dataclass(frozen=True)
class _Release:
    block: str
    index: int


def _convergent_functions(module: str) -> set[str]:
    groups = set(re.findall(r"\nattributes (#\d+) = \{[^\n]* convergent ", module))
    heads = re.findall(rf"\n(?:declare|define) [^@\n]*(@{NAME})\([^\n]* (#\d+)", module)
    return {name for name, group in heads if group in groups}


def _waits_on(function: Function, loop: Loop, attempt: re.Match[str]) -> bool:
    """Whether the loop branches on what `attempt` read. One that polls with a load must write nothing."""
    lines = [line for name in loop.blocks for line in function.blocks[name]]
    if " = load " in attempt[0] and any(map(_ANY_WRITE.match, lines)):
        return False
    users: dict[str, list[str]] = {}
    for line in lines:
        values = _VALUE.findall(line)
        user = values.pop(0) if line.startswith("  %") else line.split()[0]
        for value in values:
            users.setdefault(value, []).append(user)
    return bool({"br", "switch"} & flood([attempt["result"]], lambda value: users.get(value, [])))


def _first_releases(function: Function, loop: Loop, writes: dict[str, int]) -> Iterator[_Release]:
    def onward(name: str) -> list[str]:
        return [] if name in writes and name not in loop.blocks else function.successors[name]

    for name in sorted((flood([loop.header], onward) - loop.blocks) & set(writes)):
        if function.entry not in function.between(loop.header, [name]):
            yield _Release(name, writes[name])


def _needs_whole_wave(function: Function, loop: Loop, release: _Release, convergent: set[str]) -> bool:
    """A barrier or a shuffle under the lock must stay where the lanes meet."""
    before = function.between(loop.header, function.predecessors[release.block]) - loop.blocks
    lines = [line for name in before for line in function.blocks[name]]
    lines += function.blocks[release.block][: release.index]
    return any(name in convergent for line in lines for name in _CALLEE.findall(line))


def _place(pointer: str, derived: dict[str, str]) -> tuple[str, ...]:
    """The same for a pointer and its casts, and for two computations of one address."""
    place: list[str] = []
    pending = _BASE_OR_INDEX.findall(pointer)
    while pending:
        if (part := pending.pop()) in derived:
            pending += _BASE_OR_INDEX.findall(derived[part])
        else:
            place.append(part)
    return tuple(place)


def _locks(function: Function, convergent: set[str]) -> Iterator[tuple[Loop, list[_Release]]]:
    definitions = (_DERIVED_POINTER.match(line) for lines in function.blocks.values() for line in lines)
    derived = {found[1]: found[2] for found in definitions if found}
    writes: dict[tuple[str, ...], dict[str, int]] = {}
    attempts = []
    for name, lines in function.blocks.items():
        for index, line in enumerate(lines):
            if write := _WRITE.match(line):
                writes.setdefault(_place(write["pointer"], derived), {}).setdefault(name, index)
            attempts += [(name, found) for pattern in _ATTEMPTS if (found := pattern.match(line))]
    for name, attempt in attempts:
        same_place = writes.get(_place(attempt["pointer"], derived), {})
        loop = function.innermost_loop(name) if set(same_place) - {name} else None
        if loop and _waits_on(function, loop, attempt):
            first = _first_releases(function, loop, same_place)
            if releases := [r for r in first if not _needs_whole_wave(function, loop, r, convergent)]:
                yield loop, releases


def _renamed(lines: list[str], before: str, old: str, new: str, after: str) -> list[str]:
    pattern = re.compile(rf"(?<={before}%){re.escape(old)}(?={after})")
    return [pattern.sub(new, line) for line in lines]


def _move_phis(function: Function, loop: Loop, latch: str, releases: list[_Release]) -> list[str]:
    """The header's values from inside the loop now meet in the latch. Returns the latch's phis."""
    header, moved = function.blocks[loop.header], []
    for index, line in enumerate(header):
        if phi := _PHI.match(line):
            incoming = _INCOMING.findall(line, phi.end("start"))
            inside = [f"[ {value}, %{source} ]" for value, source in incoming if source in loop.blocks]
            inside += [f"[ poison, %{release.block} ]" for release in releases]
            outside = [f"[ {value}, %{source} ]" for value, source in incoming if source not in loop.blocks]
            moved.append(f"  %{latch}.{index} = {phi['start']} {', '.join(inside)}")
            header[index] = f"{line[: phi.end('start')]} {', '.join(outside)}, [ %{latch}.{index}, %{latch} ]"
    return moved


def _take_into_loop(function: Function, loop: Loop, releases: list[_Release]) -> str:
    blocks, latch = function.blocks, f"lock.{len(function.blocks)}"
    phis = _move_phis(function, loop, latch, releases)
    for name in loop.blocks:
        blocks[name] = _renamed(blocks[name], "label ", loop.header, latch, r"[,\s]|$")
    for number, release in enumerate(releases):
        rest, lines = f"{latch}.rest{number}", blocks[release.block]
        blocks[rest] = lines[release.index + 1 :]
        lines[release.index + 1 :] = [
            f'  %{rest}.zero = call i32 asm sideeffect "", "=v,0"(i32 0)',
            f"  %{rest}.never = icmp ne i32 %{rest}.zero, 0",
            f"  br i1 %{rest}.never, label %{latch}, label %{rest}",
        ]
        for name in set(function.successors[release.block]):
            blocks[name] = _renamed(blocks[name], ", ", release.block, rest, r" \]")
    # An empty latch would be merged away, and leave one loop inside another.
    blocks[latch] = [*phis, '  call void asm sideeffect "", ""()', f"  br label %{loop.header}"]
    return _in_order(function)


def _in_order(function: Function) -> str:
    """Numbered values must be defined in rising order, so each split block's rest follows it."""
    blocks, ordered = function.blocks, {}
    for name, lines in blocks.items():
        ordered[name] = lines
        if (rest := lines[-1].rpartition("%")[2]).startswith("lock.") and ".rest" in rest:
            ordered[rest] = blocks[rest]
    function.blocks = ordered
    return function.text()


def with_locks_released_in_their_loops(module: str) -> str:
    """`module` is IR text that the optimiser is done with."""
    if not any(word in module for word in ("cmpxchg", "atomicrmw", "load volatile", "load atomic")):
        return module
    convergent = _convergent_functions(module)

    def rewritten(found: re.Match[str]) -> str:
        body = found[2]
        if any(pattern.search(body) for pattern in _ATTEMPTS):
            # Each lock's loop is extended once; a second try would reach for the next lock's release.
            done: set[str] = set()
            while True:
                function = Function(body)
                fresh = (lock for lock in _locks(function, convergent) if lock[0].header not in done)
                if not (lock := next(fresh, None)):
                    break
                done.add(lock[0].header)
                body = _take_into_loop(function, *lock)
        return f"{found[1]}{body}{found[3]}"

    return _BODY.sub(rewritten, module)
