"""Mends what setuptools and torch do wrong with a compiler's command line on Windows."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core import response_files


def patch_compiler(compiler: Any, home: str) -> None:
    if getattr(compiler, "compiler_type", "") != "msvc":
        return
    compiler._cpp_extensions = [*compiler._cpp_extensions, ".hip"]
    compiler.src_extensions = [*compiler.src_extensions, ".hip"]
    compiler._setup_compile = functools.partial(_with_options_in_file, compiler._setup_compile, home)
    for name in ("spawn", "call"):  # setuptools has changed from one to the other
        if hasattr(compiler, name):
            setattr(compiler, name, functools.partial(_run_within_limit, getattr(compiler, name)))


def _with_options_in_file(stock: Callable[..., Any], home: str, *args: Any, **kwargs: Any) -> Any:
    """torch turns each space in an -I into a backslash. It leaves a response file alone."""
    macros, objects, extra, options, build = stock(*args, **kwargs)
    path = Path(home, f"options-{hashlib.sha256(ascii(options).encode()).hexdigest()[:16]}.rsp")
    if not path.exists():
        response_files.write_response_file(path, options)
    return macros, objects, extra, [f"@{path}"], build


def _run_within_limit(stock: Callable[..., Any], command: list[str], **options: Any) -> Any:
    with response_files.within_limit(command) as short:
        return stock(short, **options)
