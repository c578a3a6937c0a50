"""What a table of the sweep is made of."""

import hashlib
import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field

from sweep import tables
from sweep.inputs import CORE, LANES, column

# These lanes run again with literal arguments: infinity, NaN, a negative fraction and the largest value.
CONSTANT_LANES = (4 + 2 * CORE, 6 + 9 * CORE, 8 + 7 * CORE, 10 + 10 * CORE)


@dataclass(frozen=True)
class Case:
    """One name or overload. One block of 256 threads evaluates it, each thread on other inputs."""

    name: str
    code: str  # an expression in a, b, c and d, or statements that end in a return; at most 8 bytes result
    arguments: tuple = ()  # keys of inputs.KINDS
    ulps: float = 0  # CUDA's documented error, in units in the last place
    absolute: float = 0  # the same, where CUDA gives an absolute one
    where: Callable | None = None  # takes the arguments, and says whether CUDA defines the result
    constants: bool = True  # whether to try literal arguments too
    host: bool = False  # runs in host code: for each lane's inputs, or once if it has no arguments
    stands_for: str = ""  # what was recorded in its place, where nvcc does not have the name
    other_sequence: bool = False  # random numbers, of which only the distribution is cuRAND's
    refused: bool = False  # the porter or the compiler must stop at it

    @property
    def label(self):
        return f"{self.name}({', '.join(self.arguments)}){' on the host' if self.host else ''}"

    @property
    def lanes(self):
        """The lane whose inputs each result was computed from."""
        if self.host:
            return range(LANES if self.arguments else 1)
        return [*range(LANES), *(CONSTANT_LANES if self.constants and self.arguments else ())]

    @property
    def key(self):
        """Covers all of the case that a recording depends on."""
        columns = [column(kind, position) for position, kind in enumerate(self.arguments)]
        described = repr((self.stands_for or self.code, self.arguments, columns, list(self.lanes), self.host))
        return hashlib.sha256(described.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Sweep:
    title: str  # its row in docs/device-api.md
    cases: list
    preamble: str = ""  # includes and helpers
    flags: list = field(default_factory=list)  # for nvcc
    program: str = ""  # tables that name the same one are compiled together, which saves parsing the headers
    slow: bool = False  # left out of CI


def table_names():
    return sorted(module.name for module in pkgutil.iter_modules(tables.__path__) if module.name[0] != "_")


def load(name):
    return importlib.import_module(f"sweep.tables.{name}").SWEEP


def programs():
    """The tables of each program."""
    found = {}
    for name in table_names():
        found.setdefault(load(name).program or name, []).append(name)
    return found


def joined(names):
    sweeps = [load(name) for name in names]
    return Sweep(
        title=", ".join(names),
        cases=[case for sweep in sweeps for case in sweep.cases],
        preamble="\n".join(dict.fromkeys(sweep.preamble for sweep in sweeps)),
        flags=[flag for flags in dict.fromkeys(tuple(sweep.flags) for sweep in sweeps) for flag in flags],
        slow=any(sweep.slow for sweep in sweeps),
    )
