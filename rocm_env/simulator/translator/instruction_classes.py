"""Sorts the IR's instructions into classes, and weighs each by the machine instructions that it takes."""

from __future__ import annotations

import re

from rocm_env.simulator.translator.module import Module
from rocm_env.simulator.translator.syntax import Tokens
from rocm_env.simulator.translator.types import PRIVATE, SHARED, Type, starts_type

_WIDEST_ACCESS = 16
_FREE = re.compile(
    r"(phi|bitcast|freeze|trunc|ptrtoint|inttoptr|alloca|fence|ret|unreachable|shufflevector|br label"
    r"|(extract|insert)(value|element))\b|getelementptr [^%]*(%\S+,[^%]*){,2}$"
    r"|.*@llvm\.(lifetime|assume|annotation|donothing|experimental|invariant"
    r"|amdgcn\.(work(item|group)\.id|\w+(\.segment)?\.ptr|wave\.barrier|sched|iglp))"
)
_BY_NAME = {
    "matrix": r".*@llvm\.amdgcn\.(mfma|wmma)",
    "cross_lane": r".*@llvm\.amdgcn\.(ds\.(b?permute|swizzle)|\w+\.dpp|permlane|\w+lane|ballot|[if]cmp)",
    "barrier": r".*@llvm\.amdgcn\.s\.barrier(\(|\.wait)",
    "branch": r"(br|switch) |.*@llvm\.amdgcn\.(if|else|loop|end\.cf)\b",
    "atomic": r"atomicrmw|cmpxchg",
}
_CLASSES = {name: re.compile(pattern) for name, pattern in _BY_NAME.items()}
_MEMORY = {SHARED: "shared_memory", PRIVATE: "private_memory"}


def _next_type(module: Module, tokens: Tokens) -> Type:
    while not starts_type(tokens.peek()):
        tokens.skip()
    return module.parse_type(tokens)


def classify(module: Module, line: str) -> tuple[str, int]:
    """The class and the weight, which is 0 for what only names registers."""
    text = (line.split(" = ", 1)[1] if line.startswith("  %") else line.strip()).split(", !")[0]
    if _FREE.match(text):
        return "", 0
    if named := next((name for name, pattern in _CLASSES.items() if pattern.match(text)), ""):
        return named, 1
    if text.startswith("getelementptr"):
        return "integer", 1
    tokens = Tokens(text)
    type_ = _next_type(module, tokens)
    if text.startswith(("load", "store")):
        while not tokens.accept(","):
            tokens.skip()
        return _MEMORY.get(_next_type(module, tokens).space, "global_memory"), -(
            -type_.size // _WIDEST_ACCESS
        )
    words = -(-type_.size // 4) if type_.kind == "vector" else 1
    return "float" if type_.scalar.kind in ("float", "bfloat") else "integer", words
