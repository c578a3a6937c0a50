"""Gives each kernel with dynamic shared memory a second body, whose shared memory lies in global memory.

A shared pointer stays a 32-bit offset there, as PTX wants it. Only accesses, and casts to and from generic
pointers, learn of the base. port/include/rocm_env/large_shared.h chooses the body and finds the memory.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from rocm_env.compiler.ir_text import FUNCTION, NAME, either_body, split_allocas, split_list, with_names
from rocm_env.compiler.nvcc_meaning.control_flow import flood

_MARK = "@rocm_env_take_shared("
_SLOT_BYTES = 228 << 10
_SHARED, _GLOBAL, _BASE = "ptr addrspace(3)", "ptr addrspace(1)", "%shared.base"
_GLOBAL_NAME = re.compile(rf"@{NAME}")
_DYNAMIC = re.compile(rf"^(@{NAME}) = external .*addrspace\(3\) global ", re.MULTILINE)
_TOUCHES_SHARED = re.compile(r"addrspace\(3\)|amdgcn\.is\.shared")
# What the header's functions read, which a kernel may have said that it does without.
_NEEDED = re.compile(r' "amdgpu-no-(?:dispatch-ptr|workitem-id-[xyz]|workgroup-id-x)"')
_CONSTANT = re.compile(
    r"\b(getelementptr|ptrto\w+|inttoptr|addrspacecast|trunc|bitcast|add|sub|xor)"
    r"((?: (?:inbounds|nu?[su]w))*) \("
)
_VECTOR = re.compile(r"(<\d+ x [^<>]*>) <([^<>]*%[^<>]*)>")
_ACCESS = re.compile(r"(  (?:\S+ = )?(load|store|atomicrmw|cmpxchg) )(.*)")
_POINTER = re.compile(rf"{re.escape(_SHARED)} ((?:\w+(?: \d+|\([^)]*\))? )*)([%@]{NAME}|null|poison|undef)")
_CAST = re.compile(
    r"  (\S+) = addrspacecast (ptr(?: addrspace\(3\))?) (\S+) to ptr(?: addrspace\(3\))?(?:,|$)"
)
_IS_SHARED = re.compile(r"  (\S+) = .*@llvm\.amdgcn\.is\.shared\(ptr [^%@]*(\S+)\)")
_BLOCK_COPY = re.compile(r"@llvm\.mem(?:cpy|move|set)[\w.]*")
_CANNOT_MOVE = re.compile(
    r"@llvm\.(?!mem(?:cpy|move|set)|assume|invariant|ptrmask).*addrspace\(3\)|groupstaticsize"
    r'| asm [^"]*"[^"]*\bds_'
    r"|addrspacecast <.*addrspace\(3\)"
)


class _MovedBody:
    def __init__(self, copies: dict[str, str]) -> None:
        """`copies` names the moved version of each function that has one."""
        self._copies, self._count = copies, 0
        self._constants: dict[str, str] = {}
        self._prologue: list[str] = []

    def _fresh(self) -> str:
        self._count += 1
        return f"%shared.{self._count}"

    def _without_constants(self, text: str) -> str:
        """Constant expressions on shared variables become instructions at the start of the body."""
        position = 0
        while found := _CONSTANT.search(text, position):
            end, depth = found.end(), 1
            while depth and end < len(text):
                depth, end = depth + (text[end] == "(") - (text[end] == ")"), end + 1
            operands, position = text[found.end() : end - 1], found.end()
            if "addrspace(3)" in operands and not operands.startswith("ptr null"):
                operands = self._without_constants(operands)
                if found[1] in ("add", "sub", "xor"):
                    operands = re.sub(r", i\d+ ", ", ", operands)
                instruction = f"{found[1]}{found[2]} {operands}"
                if instruction not in self._constants:
                    name = self._constants[instruction] = self._fresh()
                    self._prologue += self._line(f"  {name} = {instruction}")
                text, position = (
                    text[: found.start()] + self._constants[instruction] + text[end:],
                    found.start(),
                )
        return text

    def _built_vector(self, found: re.Match[str]) -> str:
        """A constant vector cannot hold what has become an instruction."""
        vector = "poison"
        for index, item in enumerate(split_list(found[2])):
            vector, earlier = self._fresh(), vector
            self._prologue.append(f"  {vector} = insertelement {found[1]} {earlier}, {item}, i32 {index}")
        return f"{found[1]} {vector}"

    def _in_slot(self, pointer: str, lines: list[str]) -> str:
        offset, wide, moved = self._fresh(), self._fresh(), self._fresh()
        lines += [
            f"  {offset} = ptrtoint {_SHARED} {pointer} to i32",
            f"  {wide} = zext i32 {offset} to i64",
            f"  {moved} = getelementptr i8, {_GLOBAL} {_BASE}, i64 {wide}",
        ]
        return moved

    def _offset(self, generic: str, lines: list[str]) -> str:
        address, base, offset = self._fresh(), self._fresh(), self._fresh()
        lines += [
            f"  {address} = ptrtoint ptr {generic} to i64",
            f"  {base} = ptrtoint {_GLOBAL} {_BASE} to i64",
            f"  {offset} = sub i64 {address}, {base}",
        ]
        return offset

    def _cast(self, result: str, source_type: str, value: str, lines: list[str]) -> str:
        nulls = {"ptr": "null", _SHARED: f"addrspacecast (ptr null to {_SHARED})"}
        type_, cast, is_null = _SHARED if source_type == "ptr" else "ptr", self._fresh(), self._fresh()
        if type_ == "ptr":
            lines.append(f"  {cast} = addrspacecast {_GLOBAL} {self._in_slot(value, lines)} to ptr")
        else:
            lines.append(f"  {cast} = inttoptr i64 {self._offset(value, lines)} to {_SHARED}")
        lines.append(f"  {is_null} = icmp eq {source_type} {value}, {nulls[source_type]}")
        return f"  {result} = select i1 {is_null}, {type_} {nulls[type_]}, {type_} {cast}"

    def _line(self, line: str) -> list[str]:
        lines: list[str] = []

        def moved(pointer: re.Match[str]) -> str:
            return f"{_GLOBAL} {pointer[1]}{self._in_slot(pointer[2], lines)}"

        callee = _GLOBAL_NAME.search(line) if "call " in line else None
        if found := _ACCESS.match(line):
            operands, index = split_list(found[3]), int(found[2] in ("load", "store"))
            operands[index] = _POINTER.sub(moved, operands[index])
            line = found[1] + ", ".join(operands)
        elif (found := _CAST.match(line)) and _SHARED in line:
            line = self._cast(found[1], found[2], found[3], lines)
        elif found := _IS_SHARED.match(line):
            line = f"  {found[1]} = icmp ult i64 {self._offset(found[2], lines)}, {_SLOT_BYTES}"
        elif _BLOCK_COPY.search(line):
            line = _POINTER.sub(moved, _BLOCK_COPY.sub(lambda name: name[0].replace(".p3", ".p1"), line))
        elif callee and callee[0] in self._copies and line[callee.end()] == "(":
            line = line[: callee.start()] + _with_base(self._copies[callee[0]], line[callee.end() :])
        return [*lines, re.sub(r", !mmra !\d+", "", line)]  # that would confine a fence to shared memory

    def _lines(self, body: str) -> Iterator[str]:
        for line in body.split("\n"):
            if not line.startswith("    #dbg"):
                yield from self._line(_VECTOR.sub(self._built_vector, self._without_constants(line)))

    def text(self, body: str, first: str = "") -> str:
        """A body that cannot be moved stops the kernel, as a launch past the limit would have failed."""
        label, *lines = self._lines(body)
        if any(map(_CANNOT_MOVE.search, lines)):
            return f"{label}\n  call void @llvm.trap()\n  unreachable\n"
        return "\n".join([label, *filter(None, [first]), *self._prologue, *lines])


def _with_base(name: str, parameters: str) -> str:
    return f"{name}({_GLOBAL} {_BASE}{'' if parameters.startswith('()') else ', '}{parameters[1:]}"


def _moved_function(head: str, body: str, copies: dict[str, str]) -> str:
    head, body = with_names(head, body)
    name = _GLOBAL_NAME.search(head)
    assert name
    start = re.sub(
        r"\b(?:internal|private|linkonce\w*|weak\w*|hidden|protected|dso_local) ", "", head[7 : name.start()]
    )
    end = re.sub(r" comdat(?:\([^)]*\))?| !dbg !\d+", "", head[name.end() :])
    return f"define internal {start}{_with_base(copies[name[0]], end)}\n{_MovedBody(copies).text(body)}}}\n"


def _kernel_with_both(head: str, body: str, variable: str, copies: dict[str, str]) -> str:
    head, body = with_names(head, body)
    allocas, body = split_allocas(body)
    # A call that can be inlined needs a place in the source, and any of the kernel's will do.
    place = "".join(re.findall(r", !dbg !\d+", body)[:1])
    take = f"  {_BASE} = call {_GLOBAL} @rocm_env_take_shared({_SHARED} {variable}){place}"
    leave = f"\n  call void @rocm_env_leave_shared({_SHARED} {variable}){place}"
    moved = _MovedBody(copies).text(body, take).replace("\n  ret void", f"{leave}\n  ret void")
    test = [f"%fits = call i1 @rocm_env_shared_fits(){place}"]
    return f"{head}\n{either_body(allocas, test, body, moved, 'fits')}}}"


def with_bodies_for_large_shared(module: str) -> str:
    if _MARK not in module or not (dynamic := set(_DYNAMIC.findall(module))):
        return module
    functions = {_GLOBAL_NAME.findall(head)[0]: (head, body) for head, body in FUNCTION.findall(module)}
    named = {name: set(_GLOBAL_NAME.findall(body)) for name, (_, body) in functions.items()}
    reach = {name: flood([name], lambda each: named.get(each, ())) for name in functions}
    kernels = {
        name for name, (head, _) in functions.items() if " amdgpu_kernel " in head and reach[name] & dynamic
    }
    touching = {name for name, (_, body) in functions.items() if _TOUCHES_SHARED.search(body)}
    callees = {
        name for kernel in kernels for name in reach[kernel] & functions.keys() if reach[name] & touching
    }
    copies = {name: f"@rocm_env.large_shared.{index}" for index, name in enumerate(sorted(callees - kernels))}

    def rewritten(found: re.Match[str]) -> str:
        name = _GLOBAL_NAME.findall(found[1])[0]
        if name in kernels:
            return _kernel_with_both(found[1], found[2], min(reach[name] & dynamic), copies)
        return f"{found[0]}\n\n{_moved_function(found[1], found[2], copies)}" if name in copies else found[0]

    return _NEEDED.sub("", FUNCTION.sub(rewritten, module))
