"""Gives a repository's own Python the answers about the GPU that its kernels were compiled for."""

from __future__ import annotations

from ...core.after_import import around_import

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType


def _import_torch(torch: ModuleType, execute: Callable[[ModuleType], None]) -> None:
    execute(torch)
    from .own_code import answer_own_code

    answer_own_code(torch, major=8, minor=0)


def _import_sitecustomize(module: ModuleType, execute: Callable[[ModuleType], None]) -> None:
    """The simulator's hook is installed there and replaces torch.cuda, so ours has to come after it."""
    execute(module)
    around_import(["torch"], _import_torch)


def install() -> None:
    around_import(["torch"], _import_torch)
    around_import(["sitecustomize"], _import_sitecustomize)
