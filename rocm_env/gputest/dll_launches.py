"""Counts kernel launches on Windows, which has no LD_PRELOAD. It writes launch_log.cpp's log.

In memory, the launch functions in each of the package's tables of imports are replaced by callbacks.
"""

from __future__ import annotations

import sys

LIBRARIES_VARIABLE = "ROCM_ENV_LAUNCH_LIBRARIES"

if sys.platform == "win32":
    import ctypes
    import filecmp
    import functools
    import os
    import threading
    from collections.abc import Callable, Sequence
    from ctypes import c_int, c_void_p
    from importlib.machinery import ExtensionFileLoader
    from pathlib import Path
    from typing import Any

    from rocm_env.binary.kernel_registration import kernels_of_dll
    from rocm_env.binary.pe import Pe
    from rocm_env.core import win32
    from rocm_env.gputest.journal import LAUNCH_LOG_VARIABLE

    # The number of arguments, and which is the kernel. Each takes one word: a dim3 goes by reference.
    _LAUNCHES = {
        "hipLaunchKernel": (6, 0),
        "hipLaunchKernel_spt": (6, 0),
        "hipLaunchCooperativeKernel": (6, 0),
        "hipLaunchKernelExC": (3, 1),
        "hipExtLaunchKernel": (9, 0),
    }

    class LaunchCounter:
        def __init__(self, libraries: Sequence[Path], log: Path) -> None:
            self._libraries, self._log = libraries, log
            self._seen: set[int] = set()
            self._unlogged: dict[int, str] = {}  # what a kernel's first line says of it
            self._callbacks: list[object] = []
            self._lock = threading.Lock()

        def start(self) -> None:
            """Covers what is loaded already, and whatever is imported or loaded through ctypes later."""
            for owner, name in ((ExtensionFileLoader, "create_module"), (ctypes.CDLL, "__init__")):
                setattr(owner, name, self._then_looking(getattr(owner, name)))
            self._look()

        def _then_looking(self, load: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(load)
            def load_and_look(*args: Any, **kwargs: Any) -> Any:
                result = load(*args, **kwargs)
                self._look()
                return result

            return load_and_look

        def _look(self) -> None:
            for base in set(win32.loaded_modules()) - self._seen:
                self._seen.add(base)
                loaded = win32.module_path(base)
                # A suite may load a copy of the installed file.
                alike = (each for each in self._libraries if each.name.lower() == loaded.name.lower())
                if library := next((each for each in alike if filecmp.cmp(each, loaded)), None):
                    self._watch(library, base)

        def _watch(self, library: Path, base: int) -> None:
            dll = Pe(library.read_bytes())
            self._unlogged |= {base + handle: f" {name} {library}" for handle, name in kernels_of_dll(dll)}
            for entry in dll.imports():
                if entry.name in _LAUNCHES:
                    self._intercept(base + entry.slot, *_LAUNCHES[entry.name])

        def _intercept(self, slot: int, count: int, position: int) -> None:
            kind = ctypes.CFUNCTYPE(c_int, *[c_void_p] * count)
            real = kind(c_void_p.from_address(slot).value or 0)

            def launch(*arguments: int) -> int:
                if not (error := real(*arguments)):
                    kernel = arguments[position]
                    with self._lock, self._log.open("a") as log:
                        log.write(f"{kernel}{self._unlogged.pop(kernel, '')}\n")
                return int(error)

            self._callbacks.append(callback := kind(launch))
            win32.overwrite_pointer(slot, ctypes.cast(callback, c_void_p).value or 0)

    @functools.cache
    def count_launches() -> None:
        """From now on, if this process is part of a test run."""
        if folder := os.environ.get(LAUNCH_LOG_VARIABLE):
            libraries = os.environ.get(LIBRARIES_VARIABLE, "").split(os.pathsep)
            LaunchCounter(list(map(Path, libraries)), Path(folder, str(os.getpid()))).start()
