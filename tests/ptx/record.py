"""Records the forms and the programs on an NVIDIA GPU. In tests/, run: python -m ptx.record [DIRECTORY]

The file with all values is for finding out which input a form gets wrong. It is too large to keep.
"""

import json
import lzma
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ptx import program
from ptx.cases import all_cases
from ptx.comparison import FOLDER, RECORDING, entry

_NVCC = ["nvcc", "-std=c++17", "-arch=sm_90", "-w"]
_CASES_IN_A_PROGRAM = 120


def _rejected(source):
    """Compiles the program, or returns the names of the cases that ptxas does not take, with its reasons."""
    command = [*_NVCC, "--keep", source.name, "-o", source.stem]
    done = subprocess.run(command, cwd=source.parent, capture_output=True, text=True)
    errors = re.findall(r"line (\d+); (?:error|fatal) *: (.*)", done.stderr)
    assert errors or not done.returncode, done.stderr
    lines = next(source.parent.glob(f"{source.stem}*.ptx")).read_text().splitlines()
    return {re.search(r"/\* (.*) \*/", lines[int(line) - 1])[1]: reason for line, reason in errors}


def _run_cases(cases):
    with tempfile.TemporaryDirectory() as scratch:
        source, executable, reasons = Path(scratch, "forms.cu"), Path(scratch, "forms"), {}
        while (given := program.write(source, cases)) and (rejected := _rejected(source)):
            reasons |= rejected
            cases = [case for case in cases if case.name not in rejected]
        done = subprocess.run([executable], input=given, capture_output=True, timeout=30)
    if not done.returncode:
        return program.results(cases, done.stdout), reasons
    if len(cases) == 1:
        return {}, reasons | {cases[0].name: "it stops the GPU"}
    (first, some), (second, others) = (
        _run_cases(cases[: len(cases) // 2]),
        _run_cases(cases[len(cases) // 2 :]),
    )
    return first | second, reasons | some | others


def _run_program(source):
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*_NVCC, source, "-o", f"{scratch}/program"], check=True)
        return subprocess.check_output([f"{scratch}/program"], timeout=20)


def main(folder):
    cases = all_cases()
    parts = [
        cases[start : start + _CASES_IN_A_PROGRAM] for start in range(0, len(cases), _CASES_IN_A_PROGRAM)
    ]
    values, reasons = {}, {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = {
            source: pool.submit(_run_program, source) for source in sorted(FOLDER.glob("programs/*.cu"))
        }
        for future in [pool.submit(_run_cases, part) for part in parts]:
            if error := future.exception():
                sys.stderr.write(f"{error!r}\n")
            else:
                values, reasons = values | future.result()[0], reasons | future.result()[1]
    (folder / "programs").mkdir(exist_ok=True, parents=True)
    for source, future in programs.items():
        if error := future.exception():
            sys.stderr.write(f"{error!r}\n")
        else:
            (folder / "programs" / f"{source.stem}.expected").write_bytes(future.result())
    gpu = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True)
    version = re.search(r"V([\d.]+)", subprocess.check_output(["nvcc", "--version"], text=True))[1]
    recording = {
        "machine": f"{gpu.strip()}, nvcc {version}",
        "rejected": reasons,
        "forms": {case.name: entry(case, values[case.name]) for case in cases if case.name in values},
    }
    (folder / RECORDING.name).write_bytes(lzma.compress(json.dumps(recording).encode()))
    everything = json.dumps({name: data.hex() for name, data in values.items()}).encode()
    (folder / "all-values.json.xz").write_bytes(lzma.compress(everything, preset=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
