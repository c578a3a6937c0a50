"""A project's Python files, parsed and never run."""

from __future__ import annotations

import ast
import re
import warnings
from functools import cached_property

from rocm_env.port.lexer import decode


class PythonFile:
    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.text = decode(data)

    @cached_property
    def _ascii(self) -> str:
        """Each other byte becomes one letter, so that the parser's columns are offsets into `text`."""
        return re.sub(r"[^\0-\x7f]", "x", self.text)

    @cached_property
    def tree(self) -> ast.Module:
        """Empty for a file that this Python cannot read."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return ast.parse(self._ascii)
            except (SyntaxError, ValueError, RecursionError):
                return ast.Module([], [])

    @cached_property
    def _imports(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                names |= {alias.asname: alias.name for alias in node.names if alias.asname}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
        return names

    def qualified_name(self, node: ast.expr) -> str:
        """`torch.cuda.init` for `th.cuda.init`, after `import torch as th`. Empty for what is no name."""
        parts = []
        while isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return ""
        return ".".join([self._imports.get(node.id, node.id), *reversed(parts)])

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def span(self, node: ast.expr) -> tuple[int, int] | None:
        """None where the parser's places are wrong, as they can be in an f-string before Python 3.12."""
        start = self._line_starts[node.lineno - 1] + node.col_offset
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        try:
            there = ast.parse(f"({self._ascii[start:end]})", mode="eval").body
        except SyntaxError:
            return None
        return (start, end) if ast.dump(there) == ast.dump(node) else None
