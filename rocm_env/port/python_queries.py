"""Makes a project's Python, where it does not know ROCm, hear of the same NVIDIA GPU as its C++.

The replacements need no import, because the installed package runs without rocm-env. They still ask
torch, so they still raise where there is no GPU. They hold no quotes, so they can stand in an f-string.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rocm_env.core.rocm_aware import knows_rocm
from rocm_env.port.findings import Finding
from rocm_env.port.nvidia_gpu import CUDA_RELEASE, capability
from rocm_env.port.python_files import PythonFile

_ASKS = re.compile(r"get_device_capability|get_device_properties|get_arch_list|version\.cuda")
_MARK = "posed_gpu"  # in each replacement, so that none is replaced again
_VERSION = "torch.version.cuda"
_HIP_VERSION = "torch.version.hip"
_PROPERTIES = "torch.cuda.get_device_properties"


@dataclass(frozen=True)
class Answers:
    arch: int | None
    lanes: int  # 0 leaves the hardware's
    toolkit: bool  # whether torch.version.cuda is answered too
    hides_rocm: bool = False

    def fields(self) -> dict[str, int]:
        major, minor = capability(self.arch)
        return {"major": major, "minor": minor} | ({"warp_size": self.lanes} if self.lanes else {})

    def by_name(self) -> dict[str, str]:
        """An expression for each of torch's names, in which `_MARK` is torch's own answer."""
        major, minor = capability(self.arch)
        fields = ", ".join(f"{name}={value}" for name, value in self.fields().items())
        rest = f"__getattr__=lambda _, name: getattr({_MARK}, name), __repr__=lambda _: repr({_MARK})"
        version = f"str({CUDA_RELEASE[0]}) + chr(46) + str({CUDA_RELEASE[1]})"
        answers = {
            "torch.cuda.get_device_capability": f"({major}, {minor})",
            "torch.cuda.get_arch_list": f"{_MARK} and [*dict(sm_{major}{minor}=0)]",
            _PROPERTIES: f"type(type({_MARK}).__name__, (), dict({fields}, {rest}))()",
        }
        if self.toolkit:
            answers[_VERSION] = version
        if self.hides_rocm:
            answers[_HIP_VERSION] = "None"
        return answers


def asks(file: PythonFile) -> bool:
    return bool(_ASKS.search(file.text)) and not knows_rocm(file.tree)


def _questions(file: PythonFile, answers: Answers) -> Iterator[tuple[ast.expr, str]]:
    """Each expression whose value is to be replaced, and by what."""
    by_name = answers.by_name()
    parents = {child: node for node in ast.walk(file.tree) for child in ast.iter_child_nodes(node)}
    for node, parent in parents.items():
        if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
            continue
        if (name := file.qualified_name(node)) not in by_name:
            continue
        asked: ast.expr = node
        answer = by_name[name]
        is_function = name not in (_VERSION, _HIP_VERSION)
        if is_function and isinstance(parent, ast.Call) and parent.func is node:
            asked, reader = parent, parents[parent]
            if name == _PROPERTIES and isinstance(reader, ast.Attribute):
                if reader.attr not in answers.fields():
                    continue
                asked, answer = reader, str(answers.fields()[reader.attr])
        elif is_function:
            answer = f"lambda *a, **k: (lambda {_MARK}: {answer})({_MARK}(*a, **k))"
        outer = parents[asked]
        if not (isinstance(outer, ast.Call) and isinstance(outer.func, ast.Lambda) and _is_ours(outer.func)):
            yield asked, answer


def _is_ours(function: ast.Lambda) -> bool:
    return [parameter.arg for parameter in function.args.args] == [_MARK]


def answer_queries(file: PythonFile, answers: Answers) -> tuple[str, Finding] | None:
    """The new text of a file that `asks`, if it changes."""
    insertions = []
    for node, answer in _questions(file, answers):
        if span := file.span(node):
            insertions += [(span[0], f"(lambda {_MARK}: {answer})("), (span[1], ")")]
    if not insertions:
        return None
    text = file.text
    for offset, piece in sorted(insertions, reverse=True):
        text = text[:offset] + piece + text[offset:]
    line = file.text.count("\n", 0, min(insertions)[0]) + 1
    message = "Python sees the GPU that device code is compiled for."
    return text, Finding(file.name, line, "CUARCH", "mended", message)
