"""Has a Python import some packages from one folder, such as the torch of another environment."""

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


class _Finder:
    def __init__(self, site: str, names: Sequence[str]) -> None:
        self._site, self._names = site, names

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._site]) if name in self._names else None


def take_from(site: str, names: Sequence[str]) -> None:
    """Behind the finders that only watch an import."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(site, names))


def borrow_packages(borrowed: Borrowed) -> None:
    if borrowed["python"] == f"{sys.version_info.major}.{sys.version_info.minor}":
        sys.path += [folder for folder in borrowed["search_last"] if folder not in sys.path]
        take_from(borrowed["torch_site"], _PARTS_OF_TORCH)
