"""Joins neighbouring mma statements into one, so that they can share a matrix instruction and its guard."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rocm_env.compiler.ir_text import VALUE
from rocm_env.compiler.ptx.asm_calls import Argument, AsmCall

Line = str | AsmCall

_ONE_MMA = re.compile(r"\s*(\{\s*)?mma\.sync[\w.]+\s[-\w%{},.\s]+;\s*(?(1)\}\s*)")
_EXTRACTION = re.compile(rf"  ({VALUE}) = extractvalue \{{.*\}} ({VALUE}), ")
# Nothing else may pass an mma: with no effects, these cannot tell where it stands.
_PASSES = re.compile(rf"  {VALUE} = (?!(?:\w*tail )?call |phi |invoke )")


@dataclass
class _Run:
    calls: list[AsmCall] = field(default_factory=list)
    extractions: list[str] = field(default_factory=list)
    values: set[str] = field(default_factory=set)


def _joined(calls: Sequence[AsmCall], result: str) -> tuple[AsmCall, dict[str, int]]:
    """Also returns where the outputs of each call now begin."""
    outputs = tuple(type_ for call in calls for type_ in call.outputs)
    inputs: dict[tuple[str, str], int] = {}
    tied, texts, starts, start = [], [], {}, 0
    for call in calls:
        numbers = {index: start + index for index in range(len(call.outputs))}
        for argument in call.arguments:
            if argument.operand < len(call.outputs):
                tied.append(replace(argument, operand=numbers[argument.operand]))
            else:
                key = argument.type, argument.value
                numbers[argument.operand] = inputs.setdefault(key, len(outputs) + len(inputs))
        pieces = re.split(r"%(\d+)", call.text)
        pieces[1::2] = [f"%{numbers[int(number)]}" for number in pieces[1::2]]
        texts.append("".join(pieces))
        starts[call.result], start = start, start + len(call.outputs)
    arguments = (*tied, *(Argument(*key, operand) for key, operand in inputs.items()))
    return replace(
        calls[0], result=result, outputs=outputs, arguments=arguments, text="\n".join(texts)
    ), starts


def _place(run: _Run, lines: list[Line]) -> None:
    call, starts = _joined(run.calls, f"%ptx.products{len(lines)}")
    lines.append(call)
    for member in run.calls:
        whole = "poison"
        for index, type_ in enumerate(member.outputs):
            part, earlier = f"%ptx.part{len(lines)}", whole
            whole = f"%ptx.whole{len(lines)}" if index + 1 < len(member.outputs) else member.result
            lines += [
                f"  {part} = extractvalue {call.result_type} {call.result}, {starts[member.result] + index}",
                f"  {whole} = insertvalue {member.result_type} {earlier}, {type_} {part}, {index}",
            ]
    lines += run.extractions


def merge_products(lines: Sequence[Line]) -> list[Line]:
    """A run of mma sinks to the first line that needs one of its results, or that has an effect."""
    merged: list[Line] = []
    run = _Run()
    for line in lines:
        if isinstance(line, AsmCall):
            is_mma = _ONE_MMA.fullmatch(line.text) and len(line.outputs) > 1 and line.result
            passes = bool(is_mma) and not run.values.intersection(each.value for each in line.arguments)
        elif (found := _EXTRACTION.match(line)) and found[2] in run.values:
            run.extractions.append(line)
            run.values.add(found[1])
            continue
        elif run.calls and line.startswith("    #dbg"):
            continue
        else:
            is_mma = None
            passes = bool(run.calls and _PASSES.match(line)) and not run.values & set(re.findall(VALUE, line))
        if run.calls and not passes:
            _place(run, merged)
            run = _Run()
        if is_mma and isinstance(line, AsmCall):
            run.calls.append(line)
            run.values.add(line.result)
        else:
            merged.append(line)
    return merged
