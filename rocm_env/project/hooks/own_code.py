"""Tells the user's own Python, which is run unported, of the GPU that its kernels are compiled for."""

from __future__ import annotations

import ast
import functools
import linecache
import sys
from collections.abc import Callable
from typing import Any

from ...core.rocm_aware import knows_rocm
from .settings import HookSettings


class _Properties:
    def __init__(self, real: Any, **posed: int) -> None:
        self.__dict__.update(posed, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __repr__(self) -> str:
        return repr(self._real)


@functools.cache
def _expects_nvidia(file: str) -> bool:
    """Installed packages, torch among them, keep torch's own answers."""
    lines = [] if "-packages" in file else linecache.getlines(file)
    return bool(lines) and not knows_rocm(ast.parse("".join(lines)))


def pose_for_own_code(torch: Any, settings: HookSettings) -> None:
    major, minor = settings["capability"]

    def answer(name: str, posed: Callable[[Any], Any]) -> None:
        stock = getattr(torch.cuda, name)

        @functools.wraps(stock)
        def ask(*args: Any, **kwargs: Any) -> Any:
            real = stock(*args, **kwargs)
            return posed(real) if _expects_nvidia(sys._getframe(1).f_code.co_filename) else real

        setattr(torch.cuda, name, ask)

    answer("get_device_capability", lambda _: (major, minor))
    answer("get_device_properties", lambda real: _Properties(real, major=major, minor=minor, warp_size=32))
    answer("get_arch_list", lambda real: real and [f"sm_{major}{minor}"])
