"""`rocm-env audit`: check a library's or package's device code and linkage."""

from __future__ import annotations

import argparse
from pathlib import Path

from rocm_env.audit import Verdict, audit_file
from rocm_env.cli.output import print_json, print_note
from rocm_env.core.errors import AuditError
from rocm_env.targets import parse_targets, require_known

SHOWN_OF_A_KIND = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = """examples:
  rocm-env audit channel/linux-64/torch-scatter-*gfx942*.conda --gfx gfx942
  rocm-env audit some.whl --json"""
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="a .so, .pyd, .dll, wheel or .conda"
    )
    parser.add_argument("--gfx", metavar="A,B", help="the targets that it must have, and no others")
    parser.add_argument("--torch", metavar="X.Y", help="the torch that it is for (default: what it declares)")
    parser.add_argument(
        "--torch-from", type=Path, metavar="PYTHON", help="resolve every symbol against this Python's torch"
    )
    parser.add_argument(
        "--build-dir", action="append", default=[], metavar="DIR", help="a directory that no file may name"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    archs = None
    if arguments.gfx is not None:
        targets = parse_targets(arguments.gfx)
        require_known(targets, None)
        archs = list(dict.fromkeys(arch for target in targets for arch in target.archs))
    verdicts = []
    for path in arguments.files:
        verdict = audit_file(
            path,
            archs=archs,
            forbidden_paths=arguments.build_dir,
            torch_version=arguments.torch,
            torch_python=arguments.torch_from,
        )
        (print_note if arguments.json else print)(_report(verdict))
        verdicts.append(verdict)
    passed = all(verdict.passed for verdict in verdicts)
    if arguments.json:
        print_json({"passed": passed, "files": [verdict.as_json() for verdict in verdicts]})
    return 0 if passed else AuditError.exit_code


def _report(verdict: Verdict) -> str:
    lines = [f"{verdict.path}: {'passed' if verdict.passed else 'FAILED'}"]
    lines += [
        f"  {binary.file}: {binary.kernels} kernels for {', '.join(binary.archs)}"
        for binary in verdict.binaries
        if binary.archs
    ]
    for kind in dict.fromkeys(problem.kind for problem in verdict.problems):
        problems = [problem for problem in verdict.problems if problem.kind == kind]
        lines += [f"  {problem}" for problem in problems[:SHOWN_OF_A_KIND]]
        if len(problems) > SHOWN_OF_A_KIND:
            lines.append(f"  and {len(problems) - SHOWN_OF_A_KIND} more of this kind; --json lists them all")
        lines.append(f"    {problems[0].remedy}")
    return "\n".join(lines)
