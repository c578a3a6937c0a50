"""Finds the Python files of a project that compile kernels as they run. Nothing of it is run."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from rocm_env.project.source_files import source_files

_LOADERS = re.compile(
    r"(?:torch\.utils\.cpp_extension\.(?:load|load_inline|_jit_compile)"
    r"|tvm_ffi\.cpp\.(?:extension\.)?(?:load|build)(?:_inline)?)"
)
_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:tests?|testing|docs?|examples?|benchmarks?)/|(?:^|/)(?:test_[^/]*|[^/]*_test|conftest|setup)\.py$"
)


def _parsed(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            content = path.read_bytes()
            return ast.parse(content if b"cpp_extension" in content or b"tvm_ffi" in content else "")
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _loading_calls(module: ast.Module) -> list[ast.Call]:
    names: dict[str, str] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            names |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}

    def is_loader(function: ast.expr) -> bool:
        first, dot, rest = ast.unparse(function).partition(".")
        return bool(_LOADERS.fullmatch(names.get(first, first) + dot + rest))

    return [node for node in ast.walk(module) if isinstance(node, ast.Call) and is_loader(node.func)]


def _run_at_import(module: ast.Module) -> Iterator[ast.AST]:
    """With the bodies of the module's own functions that are called meanwhile."""
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    pending: list[ast.AST] = list(module.body)
    while pending:
        node = pending.pop()
        is_main = isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)
        if not is_main and not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            yield node
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.Call) and (called := functions.pop(ast.unparse(node.func), None)):
                pending += called.body


def loading_files(root: Path, names: Iterable[str] | None = None) -> list[str]:
    """Of `names`, or else of the project's files without nested projects. Tests do not count."""
    if names is None:
        names = [os.path.relpath(path, root).replace(os.sep, "/") for path in source_files(root)]
        nested = tuple(name.removesuffix("setup.py") for name in names if name.endswith("/setup.py"))
        names = [name for name in names if not name.startswith(nested)]
    scripts = (name for name in names if name.endswith(".py") and not _NOT_SHIPPED.search(name))
    return [name for name in scripts if _loading_calls(_parsed(root / name))]


def loads_at_import(path: Path) -> bool:
    module = _parsed(path)
    return not set(_loading_calls(module)).isdisjoint(_run_at_import(module))
