"""Has a Python import the torch of another environment, and its own copy of everything else."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from .settings import Borrowed

_PARTS_OF_TORCH = ("torch", "torchgen", "functorch")


class _TorchFinder:
    def __init__(self, site: str) -> None:
        self._site = site

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._site]) if name in _PARTS_OF_TORCH else None


def borrow_packages(borrowed: Borrowed) -> None:
    if borrowed["python"] == f"{sys.version_info.major}.{sys.version_info.minor}":
        sys.path += [folder for folder in borrowed["search_last"] if folder not in sys.path]
        # Behind the finders that only watch torch's import.
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _TorchFinder(borrowed["torch_site"]))
