"""Refuses to import a ROCm package on a GPU or with a torch that it was not built for.

rocm-env put this here. Python imports it at each start, so it loads nothing until the package is
imported. ROCM_ENV_IMPORT_CHECK=0 turns it off.
"""

import os
import sys

from .built_for import MODULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class _Refusal:
    """A loader: `find_spec` must go on working for those who only ask whether the package is there."""

    def __init__(self, message: str) -> None:
        self._message = message

    def create_module(self, spec: "ModuleSpec") -> None:
        raise ImportError(self._message, name=spec.name)

    def exec_module(self, module: "ModuleType") -> None:
        raise ImportError(self._message, name=module.__name__)


class _Watcher:
    @staticmethod
    def find_spec(
        name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name in MODULES and os.name == "nt":
            from .dlls import add_dll_folders

            add_dll_folders()
        if name not in MODULES or os.environ.get("ROCM_ENV_IMPORT_CHECK", "").lower() in _OFF:
            return None
        from .check import refused_spec

        spec, message = refused_spec(name, path)
        if spec:
            spec.loader = _Refusal(message)  # type: ignore[assignment]
        return spec


_OFF = ("0", "off", "no", "false")


def watch() -> None:
    if _Watcher not in sys.meta_path:
        sys.meta_path.insert(0, _Watcher)
