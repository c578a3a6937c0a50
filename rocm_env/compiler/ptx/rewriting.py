"""Puts calls in the place of a module's PTX, and collects the functions that they need."""

from __future__ import annotations

import re
from functools import cache, partial

from rocm_env.compiler.ir_text import FUNCTION, LABEL, VALUE, with_names
from rocm_env.compiler.launch_bounds import WHOLE_WAVES
from rocm_env.compiler.ptx.asm_calls import AsmCall, location_of, ptx_call, type_bits, with_vector_registers
from rocm_env.compiler.ptx.helpers import SLOT, Helpers
from rocm_env.compiler.ptx.matrix_units import MatrixUnit
from rocm_env.compiler.ptx.merging import Line, merge_products
from rocm_env.compiler.ptx.registers import CARRY, Registers, lasting_declarations
from rocm_env.compiler.ptx.statements import CLEARING_NAMED_BARRIERS, Statement, write_statement
from rocm_env.compiler.ptx.tiles import with_resident_tiles
from rocm_env.port.ptx.syntax import Declaration, parse
from rocm_env.port.ptx.tokens import PtxError

_BEFORE_CODE = re.compile(rf"{LABEL.pattern}|  {VALUE} = alloca ")
# The optimiser inferred these from the code as it was. It does so again afterwards.
_INFERRED = re.compile(r' "amdgpu-(?:no-[-\w]+|agpr-alloc)"(?:="[^"]*")?')
_EXITED = "whether the thread exits"
_NO_OPERANDS = AsmCall(result="", outputs=(), arguments=(), text="", is_volatile=True, location="")


@cache
def _lasting(text: str) -> dict[str, Declaration]:
    return lasting_declarations(parse(text))


@cache
def _statement(
    text: str, bits: tuple[tuple[int, int], ...], lasting: tuple[Declaration, ...], unit: MatrixUnit
) -> Statement:
    return write_statement(text, Registers(dict(bits), {each.name: each for each in lasting}), unit)


def _checked_statement(
    call: AsmCall, lasting: dict[str, Declaration], unit: MatrixUnit, is_kernel: bool
) -> Statement:
    bits = tuple((operand, type_bits(type_)) for operand, type_ in call.operand_types.items())
    mentioned = tuple(each for name, each in lasting.items() if name.lstrip("%") in call.text)
    statement = _statement(call.text, bits, mentioned, unit)
    if statement.exits and not is_kernel:
        raise PtxError("exit is translated only in a kernel; make this function __forceinline__")
    if statement.shared and not call.is_volatile:
        raise PtxError("a statement that shares a register or the carry with others must be volatile")
    return statement


def _adapter(call: AsmCall, statement: Statement, helpers: Helpers) -> str:
    """All of a function but its name. It has the call's signature, and passes the operands on in slots."""
    count = max(call.operand_types, default=0) + 1
    shared = [(SLOT, f"%shared{index}") for index in range(len(statement.shared))]
    parameters = [f"{argument.type} %in{index}" for index, argument in enumerate(call.arguments)]
    lines = [f"%operands = alloca [{count} x i128], align 16, addrspace(5)"]
    for operand in call.operand_types:
        lines.append(f"%slot{operand} = getelementptr i128, {SLOT} %operands, i32 {operand}")
        lines.append(f"store i128 0, {SLOT} %slot{operand}")
    lines += (f"store {p}, {SLOT} %slot{a.operand}" for p, a in zip(parameters, call.arguments, strict=True))
    lines.append(f"%exits = {helpers.call('zeroext i1', [(SLOT, '%operands'), *shared], statement.body)}")
    parameters += map(" ".join, shared)
    if statement.exits:
        parameters.append(f"{SLOT} %exited")
        lines.append(f"store i1 %exits, {SLOT} %exited")
    result = "poison" if call.outputs else ""
    for index, type_ in enumerate(call.outputs):
        lines.append(f"%out{index} = load {type_}, {SLOT} %slot{index}")
        if len(call.outputs) > 1:
            lines.append(
                f"%all{index} = insertvalue {call.result_type} {result}, {type_} %out{index}, {index}"
            )
        result = f"%all{index}" if len(call.outputs) > 1 else "%out0"
    lines.append(f"ret {call.result_type} {result}")
    return f"({', '.join(parameters)}) alwaysinline convergent nounwind {{\n  " + "\n  ".join(lines) + "\n}"


class Rewriter:
    def __init__(self, unit: MatrixUnit) -> None:
        self.refusals: dict[tuple[str, str], None] = {}  # the location and the message
        self.helpers = Helpers()
        self._unit = unit
        self._adapters: dict[tuple[str, str], str] = {}
        self._callee_has_named_barrier = False
        self._with_whole_waves: set[str] = set()  # groups of attributes

    def _read(self, line: str) -> Line:
        try:
            if " asm " in line and (call := ptx_call(line)):
                _lasting(call.text)
                return call
        except PtxError as error:
            self.refusals[location_of(line), str(error)] = None
        return with_vector_registers(line) if " asm " in line else line

    def _statements(self, calls: list[AsmCall], is_kernel: bool) -> list[Statement]:
        # Blocks are not in the order in which they run, so a use may come before its declaration.
        lasting = {name: each for call in calls for name, each in _lasting(call.text).items()}
        statements = []
        for call in calls:
            lasting |= _lasting(call.text)
            try:
                statements.append(_checked_statement(call, lasting, self._unit, is_kernel))
            except PtxError as error:
                self.refusals[call.location, str(error)] = None
        if not self.refusals and not any(each.sets_carry for each in statements):
            for call, statement in zip(calls, statements, strict=True):
                if CARRY in statement.shared:
                    self.refusals[call.location, "a carry from another function is not translated"] = None
        return statements

    def _call(self, call: AsmCall, statement: Statement, slots: dict[str, str]) -> str:
        key_of_adapter = call.result_type, _adapter(call, statement, self.helpers)
        name = self._adapters.setdefault(key_of_adapter, f"@rocm_env.ptx.{len(self._adapters)}")
        arguments = [f"{argument.type} {argument.value}" for argument in call.arguments]
        for shared in (*statement.shared, *[_EXITED] * statement.exits):
            arguments.append(f"{SLOT} {slots.setdefault(shared, f'%ptx.shared{len(slots)}')}")
        assigned = f"{call.result} = " if call.result else ""
        return f"  {assigned}call {call.result_type} {name}({', '.join(arguments)}){call.location}"

    def _function(self, found: re.Match[str], *, is_kernel: bool) -> str:
        needs_barriers = is_kernel and self._callee_has_named_barrier
        if (" amdgpu_kernel " in found[1]) != is_kernel or not (" asm " in found[2] or needs_barriers):
            return found[0]
        head, body = with_names(*found.groups())
        if is_kernel and "mma.sync" in body:
            has_whole_waves = not self._with_whole_waves.isdisjoint(re.findall(r"#\d+", head))
            body = with_resident_tiles(body, self._unit, self.helpers, has_whole_waves=has_whole_waves)
        lines = merge_products([self._read(line) for line in body.split("\n")[:-1]])
        calls = [line for line in lines if isinstance(line, AsmCall)]
        statements = self._statements(calls, is_kernel)
        if self.refusals:
            return found[0]
        slots: dict[str, str] = {}
        pending = iter(statements)
        block, ends, written = "", {}, []
        for line in lines:
            if isinstance(line, str):
                block = label[1] if (label := LABEL.match(line)) else block
                written.append(line)
                continue
            written.append(self._call(line, statement := next(pending), slots))
            if statement.exits:
                rest = f"ptx.rest{len(written)}"
                ends[f"%{block}"] = f"%{rest}"
                written += [
                    f"  %{rest}.exits = load i1, {SLOT} {slots[_EXITED]}",
                    f"  br i1 %{rest}.exits, label %{rest}.exit, label %{rest}",
                    f"{rest}.exit:\n  ret void\n{rest}:",
                ]
        start = next(index for index, line in enumerate(written) if not _BEFORE_CODE.match(line))
        needs_barriers |= any("named_barrier" in each.functions for each in statements)
        self._callee_has_named_barrier |= needs_barriers and not is_kernel
        if needs_barriers and is_kernel:
            written.insert(start, self._call(_NO_OPERANDS, CLEARING_NAMED_BARRIERS, slots))
        written[start:start] = (
            f"  {slot} = alloca i128, align 16, addrspace(5)\n  store i128 0, {SLOT} {slot}"
            for slot in slots.values()
        )
        body = "\n".join(written)
        if ends:  # a phi names the block that its predecessor ends in
            body = re.sub(rf", ({VALUE}) \]", lambda edge: f", {ends.get(edge[1], edge[1])} ]", body)
        return f"{head}\n{body}\n}}"

    def rewrite(self, module: str) -> str:
        self._with_whole_waves = set(re.findall(rf"\nattributes (#\d+) .*{WHOLE_WAVES}", module))
        for is_kernel in (False, True):
            module = FUNCTION.sub(partial(self._function, is_kernel=is_kernel), module)
        if not self.helpers:
            return module
        module = re.sub(
            r"^attributes #.*", lambda line: _INFERRED.sub("", line[0]), module, flags=re.MULTILINE
        )
        adapters = (f"define internal {type_} {name}{rest}" for (type_, rest), name in self._adapters.items())
        return "\n".join([module, *adapters, *self.helpers.declarations(), ""])
