"""Tells the user's own Python, which is run unported, of the GPU that its kernels are compiled for."""

from __future__ import annotations

import ast
import functools
import linecache
import sys
from collections.abc import Callable
from typing import Any

from ...core.rocm_aware import imports_triton, knows_rocm
from .settings import HookSettings


class _Properties:
    def __init__(self, real: Any, **emulated: int) -> None:
        self.__dict__.update(emulated, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __repr__(self) -> str:
        return repr(self._real)


@functools.cache
def _lanes_expected_by(file: str) -> int | None:
    """32, or 0 for the hardware's width. None for code that keeps torch's answers, such as torch's."""
    lines = [] if "-packages" in file else linecache.getlines(file)
    tree = ast.parse("".join(lines))
    if not lines or knows_rocm(tree):
        return None
    return 0 if imports_triton(tree) else 32


def emulate_for_own_code(torch: Any, settings: HookSettings) -> None:
    answer_own_code(torch, *settings["capability"])


def answer_own_code(torch: Any, major: int, minor: int) -> None:
    def answer(name: str, emulate: Callable[[Any, int], Any]) -> None:
        stock = getattr(torch.cuda, name)

        @functools.wraps(stock)
        def ask(*args: Any, **kwargs: Any) -> Any:
            real = stock(*args, **kwargs)
            lanes = _lanes_expected_by(sys._getframe(1).f_code.co_filename)
            return real if lanes is None else emulate(real, lanes)

        setattr(torch.cuda, name, ask)

    def properties(real: Any, lanes: int) -> _Properties:
        width = {"warp_size": lanes} if lanes else {}
        return _Properties(real, major=major, minor=minor, **width)

    answer("get_device_capability", lambda *_: (major, minor))
    answer("get_device_properties", properties)
    answer("get_arch_list", lambda real, _: real and [f"sm_{major}{minor}"])
