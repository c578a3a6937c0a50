"""In a warm-up, keeps each library that is compiled, with a description of the call that asked for it."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from ..loads.answers import importable
from ..loads.calls import COMPILING, bound_arguments, calling_file, describe, key_of
from .settings import CALL_FILE, HookSettings

_DEBUG_FLAG = re.compile(r"(?<![^\s=,])(?:-g(?:\d|gdb\d?|dwarf-\d)?|--debug)(?![^\s,])")


def _without_debug_information(arguments: dict[str, Any]) -> dict[str, Any]:
    """It would name the folders of this build."""
    return arguments | {
        name: [_DEBUG_FLAG.sub("-g0", str(flag)) for flag in flags]
        for name in ("extra_cflags", "extra_cuda_cflags")
        if (flags := arguments.get(name))
    }


def capture_loads(module: Any, settings: HookSettings) -> None:
    warm_up, stock = settings["warm_up"], getattr(module, COMPILING[module.__name__])
    assert warm_up

    @functools.wraps(stock)
    def captured(*args: Any, **kwargs: Any) -> Any:
        arguments = bound_arguments(stock, args, kwargs)
        description = describe(module.__name__, arguments)
        result = stock(**_without_debug_information(arguments))
        library = result if isinstance(result, str) else getattr(result, "__file__", None)
        library = library or os.path.join(arguments["build_directory"], f"{arguments['name']}.so")
        folder = Path(warm_up["captured"], key_of(description))
        if not (folder / CALL_FILE).exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, folder)
            call = {"description": description, "file": os.path.basename(library), "caller": calling_file()}
            (folder / CALL_FILE).write_text(json.dumps(call))
        return importable(arguments["name"], result)

    setattr(module, COMPILING[module.__name__], captured)
