"""Records tables on an NVIDIA GPU. In tests/, run: python -m sweep.record [--output DIR] [TABLE...]"""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from sweep import program, recordings
from sweep.model import load, table_names

_CASES_IN_A_PROGRAM = 160


def _run(sweep, cases, only_compile):
    """The results, and nvcc's complaints. A case that nvcc rejects is left out, and the others go on."""
    with tempfile.TemporaryDirectory() as scratch:
        path = program.write(Path(scratch), sweep, cases)
        form = ["-fdevice-syntax-only", "-ptx"] if only_compile else []
        command = ["nvcc", "-std=c++17", "-arch=sm_90", "-w", *form, *sweep.flags, path.name, "-o", "sweep"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if done.returncode:
            lines = program.case_lines(path)
            errors = re.findall(r"sweep\.cu\((\d+)\): error(.*)", done.stderr)
            rejected = {lines[int(line)]: text for line, text in errors if int(line) in lines}
            if not rejected:
                return {}, [done.stderr[:3000]]
            others = [case for number, case in enumerate(cases) if number not in rejected]
            results, complaints = _run(sweep, others, only_compile)
            return results, [f"{cases[number].label}{text}" for number, text in rejected.items()] + complaints
        if only_compile:
            return {}, []
        done = subprocess.run(["./sweep"], cwd=scratch, capture_output=True, text=True, timeout=60)
    if done.returncode:
        return {}, [done.stderr]
    return dict(zip((case.key for case in cases), program.results(cases, done.stdout), strict=True)), []


def _machine():
    gpu = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True)
    version = subprocess.check_output(["nvcc", "--version"], text=True)
    return f"{gpu.splitlines()[0]}, nvcc {re.search(r'V([0-9.]+)', version)[1]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=table_names())
    parser.add_argument("--output", type=Path, default=recordings.FOLDER)
    parser.add_argument(
        "--check", action="store_true", help="only see that nvcc takes the cases; needs no GPU"
    )
    options = parser.parse_args()
    failed = False
    with ThreadPoolExecutor(1 if options.check else None) as pool:
        pending = {}
        for name in options.tables:
            sweep = load(name)
            cases = [
                replace(case, code=case.stands_for or case.code) for case in sweep.cases if not case.refused
            ]
            size = len(cases) if options.check else _CASES_IN_A_PROGRAM
            parts = (cases[start : start + size] for start in range(0, len(cases), size))
            pending[name] = [pool.submit(_run, sweep, part, options.check) for part in parts]
        for name, futures in pending.items():
            results = {}
            for part, complaints in (future.result() for future in futures):
                results |= part
                failed |= bool(complaints)
                sys.stderr.writelines(f"{name}: {complaint}\n" for complaint in complaints)
            if results:
                recordings.write(options.output / f"{name}.xz", _machine(), results)
    sys.exit(failed)


if __name__ == "__main__":
    main()
