"""`rocm-env port`."""

from __future__ import annotations

import argparse
import difflib
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocm_env.cli.output import print_json, print_note
from rocm_env.core.errors import RefusedError
from rocm_env.matrix.project_source import project_source
from rocm_env.port.findings import Finding
from rocm_env.port.lexer import encode
from rocm_env.port.porter import Port, plan_port
from rocm_env.project.torch_layout import find_torch

EXAMPLES = """Nothing is compiled, written or run. Exit status 4 means that some code cannot work under HIP.

examples:
  rocm-env port ./my-extension
  rocm-env port pypi:NAME==VERSION --diff"""
_HEADINGS = {"mended": "Will be mended", "look": "Needs a look", "refused": "Cannot work"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("what", metavar="WHAT", help="a recipe, folder, archive, git URL or pypi:NAME==VERSION")
    add("--diff", action="store_true", help="print the edits as a unified diff")
    add("--torch-from", metavar="PYTHON", help="take HIP's spellings from this Python's torch too")
    add("--json", action="store_true", help="print the result as one JSON object")


def _diff(port: Port) -> bytes:
    def hunks(name: str) -> Iterator[bytes]:
        old, new = (
            encode(text).splitlines(True) for text in (port.project.sources[name].text, port.changes[name])
        )
        path = os.fsencode(name)
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + path, b"b/" + path):
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"

    return b"".join(line for name in sorted(port.changes) for line in hunks(name))


def _report(findings: Sequence[Finding]) -> Iterator[str]:
    for severity, heading in _HEADINGS.items():
        if chosen := [finding for finding in findings if finding.severity == severity]:
            yield f"{heading}:"
            for finding, following in zip(chosen, [*chosen[1:], None], strict=True):
                yield f"  {finding}"
                if finding.remedy and (following is None or following.remedy != finding.remedy):
                    yield f"      {finding.remedy}"


def run(arguments: argparse.Namespace) -> int:
    torch_dir = find_torch(Path(arguments.torch_from or sys.executable))
    with project_source(arguments.what) as (tree, settings):
        port = plan_port(tree, torch_dir, settings.port_options())
        findings = port.findings
    counts = Counter(finding.severity for finding in findings)
    report = "\n".join(_report(findings))
    if arguments.json:
        diff = {"diff": _diff(port).decode(errors="replace")} if arguments.diff else {}
        status = "refused" if counts["refused"] else "portable"
        print_json({"status": status, "findings": [finding.as_json() for finding in findings], **diff})
    elif arguments.diff:
        sys.stdout.buffer.write(_diff(port))
        sys.stdout.buffer.flush()
        print_note(report)
    elif report:
        print(report.encode(errors="replace").decode(), flush=True)
    print_note(f"{counts['mended']} to be mended, {counts['look']} to look at, {counts['refused']} refused.")
    return RefusedError.exit_code if counts["refused"] else 0
