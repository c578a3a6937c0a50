"""Any text is translated or refused with a PtxError. PTX_FUZZ_ROUNDS makes the search longer."""

import os
import random
import re

import pytest
from ptx.comparison import FOLDER

from rocm_env.compiler.ptx.matrix_units import matrix_unit
from rocm_env.compiler.ptx.registers import Registers
from rocm_env.compiler.ptx.statements import write_statement
from rocm_env.port.ptx.prediction import refusal
from rocm_env.port.ptx.syntax import parse
from rocm_env.port.ptx.tokens import PtxError, Real

UNIT = matrix_unit("gfx942", wants_64_lanes=False, wants_software=False)
PIECES = [
    *'{}[]()<>,;:@!|%_.-+/*"\\\n\0é',
    "0x",
    "0f",
    "1e999",
    "%9999999999",
    "9" * 5000,
    ".reg",
    ".v4",
    "p",
]


def translated(text):
    return write_statement(text, Registers(dict.fromkeys(range(20), 32), {}), UNIT)


def is_handled(text):
    refusal(text)
    try:
        return bool(translated(text))
    except PtxError:
        return False


def seeds():
    text = "".join(path.read_text() for path in sorted(FOLDER.glob("programs/*.cu")))
    joined = re.sub(r'"\s*"', "", text).replace("\\n", "\n")
    return re.findall(r'asm(?: volatile)?\("([^"]*)"', joined)


def mutated(text, others, generator):
    words = re.findall(r"[\w%$]+|.", text, re.DOTALL)
    for _ in range(generator.randrange(1, 4)):
        start = generator.randrange(len(words) + 1)
        new = generator.choice([[], [generator.choice(PIECES)], [generator.choice(others)]])
        words[start : start + generator.choice([0, 1, 1, 3])] = new
    return "".join(words)


def test_mutated_statements():
    generator, texts = random.Random(1), seeds()
    others = sorted({word for text in texts for word in re.findall(r"[\w%$]+", text)})
    rounds = int(os.environ.get("PTX_FUZZ_ROUNDS", 1000))
    handled = [is_handled(mutated(generator.choice(texts), others, generator)) for _ in range(rounds)]
    assert 0 < sum(handled) < rounds


@pytest.mark.parametrize(
    "text", ["add.u32 %0, %1, " + "(" * 9999, ".reg .b32 r<99999>;", "mov.u32 %0, 1/0;", "/* open"]
)
def test_nonsense_is_refused(text):
    with pytest.raises(PtxError):
        translated(text)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("-7 / 2", -3),
        ("010 + 0b11 * 0x10U", 56),
        ("1 << 2 | 1 == 1", 5),
        ("-0f3F800000", Real(0xBF800000, 32)),
    ],
)
def test_constants(written, value):
    assert parse(f"mov.b32 %0, {written};")[0].operands[1] == value
