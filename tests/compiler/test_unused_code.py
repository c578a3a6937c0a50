"""Dropping unreachable host code early gives what one run of clang gives."""

import subprocess
from pathlib import Path

import pytest

from rocm_env.compiler.failures import recorded_failures

# Unused is emitted for its key function, as pybind11's error_already_set is. All else is reached some way.
PROGRAM = """#include <map>
#include <stdexcept>
#include <string>
struct Unused { virtual ~Unused() {} virtual const char* what(); std::map<int, std::string> names; };
inline const char* Unused::what() { return names[1].c_str(); }
static int total = 0;
static int registered = total += 1;
__attribute__((constructor)) static void at_load() { total += 2; }
extern "C" __attribute__((used)) inline int for_assembly() { return 4; }
struct Thrown : std::exception { const char* what() const noexcept override; };
inline const char* Thrown::what() const noexcept { return "8"; }
template <class T> T scaled(const T* values, int count) {
  T sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i] * values[i];
  return sum;
}
template int scaled(const int*, int);
template float scaled(const float*, int);
int renamed() __asm__("for_assembly");
extern "C" __attribute__((visibility("default"))) int value() {
  try { throw Thrown(); } catch (const std::exception& error) { total += std::stoi(error.what()); }
  return total + renamed();
}
"""
USUAL = "-std=c++20 -Wall -pthread -fwrapv -fno-strict-overflow -fvisibility=hidden -fno-merge-constants"


def took_two_steps(front):
    return bool(front.passes("-disable-llvm-passes"))


def listing(front, sdk, flags):
    """Each section's code and relocations, and the symbols."""
    front.write("value.cpp", PROGRAM)
    front.run("c++", "-fPIC", *flags, "-c", "value.cpp")
    command = [sdk.clang.with_name("llvm-objdump"), "--disassemble", "--reloc", "value.o"]
    code = subprocess.check_output(command, cwd=front.root, text=True)
    command = [sdk.clang.with_name("llvm-nm"), "--extern-only", "value.o"]
    return code, subprocess.check_output(command, cwd=front.root, text=True)


@pytest.mark.parametrize("flags", ["-O1", "-O2", "-O3", f"-O3 {USUAL}"])
def test_the_code_is_that_of_one_step(make_front, default_sdk, flags):
    quick, plain = make_front("quick"), make_front("plain", precompile=False, ccache="")
    code, symbols = listing(quick, default_sdk, flags.split())
    assert (code, symbols) == listing(plain, default_sdk, flags.split())
    assert took_two_steps(quick) and len(quick.passes()) == 1 and not took_two_steps(plain)
    assert "scaled" in symbols and "Unused" not in symbols
    assert quick.value(*flags.split()) == 1 + 2 + 4 + 8


@pytest.mark.parametrize(
    "flags", ["", "-O0", "-O2 -ffp-contract=fast", "-O2 -ffast-math", "-O2 -Wa,--noexecstack"]
)
def test_other_flags_get_one_step(front, flags):
    front.write("value.cpp", 'extern "C" int value() { return 3; }\n')
    assert front.value(*flags.split()) == 3
    assert front.passes() and not took_two_steps(front)


def test_an_sdk_without_opt_gets_one_step(front):
    Path(front.session.tool("opt")).unlink()
    front.write("value.cpp", PROGRAM)
    assert front.value("-O2") == 15
    assert front.passes() and not took_two_steps(front)


def test_an_error_of_the_back_end_is_placed_in_the_source(front):
    front.write("value.cpp", '\nvoid f() { asm("no_such_instruction"); }\n')
    assert front.run("c++", "-O2", "-c", "value.cpp", check=False).returncode
    (failure,) = recorded_failures(front.session)
    assert took_two_steps(front) and (failure.file, failure.line) == ("value.cpp", 2)
