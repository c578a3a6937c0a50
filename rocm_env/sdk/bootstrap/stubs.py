"""Link stubs: libraries with the right soname and symbol versions, and no code."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

_NOT_CODE = re.compile(r"(?s)/\*.*?\*/|//[^\n]*|#[ \t]*define(?:\\\n|[^\n])*")


def _run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def write_stub(path: Path, soname: str, functions: Mapping[str, Sequence[str]]) -> None:
    """`functions` lists the names of each symbol version; the empty version holds unversioned ones."""
    names = [name for group in functions.values() for name in group]
    # A stub that is loaded by mistake must stop the program rather than return garbage.
    assembly = "".join(f".globl {name}\n.type {name},@function\n{name}: ud2\n" for name in names)
    versions = "".join(
        f"{version} {{ global: {'; '.join(group)}; }};\n" for version, group in functions.items() if version
    )
    with tempfile.TemporaryDirectory() as scratch:
        stub, script = Path(scratch, "stub.o"), Path(scratch, "versions.map")
        _run("llvm-mc", "-triple=x86_64-linux-gnu", "-filetype=obj", "-o", stub, stdin=assembly)
        script.write_text(versions)
        versioned = [f"--version-script={script}"] if versions else []
        _run("ld.lld", "-shared", "-z", "noexecstack", "-soname", soname, *versioned, stub, "-o", path)


def _write_linkable(folder: Path, soname: str, functions: Mapping[str, Sequence[str]]) -> None:
    """The stub under its soname, with the link that `-l` needs."""
    write_stub(folder / soname, soname, functions)
    (folder / f"{soname.partition('.so')[0]}.so").symlink_to(soname)


def write_stub_of(library: Path, folder: Path) -> None:
    """A stub with the functions that a real library exports."""
    (soname,) = re.findall(r"\(SONAME\).*\[(.+)\]", _run("llvm-readelf", "-d", library))
    functions: dict[str, list[str]] = defaultdict(list)
    for line in _run("llvm-nm", "-D", "--defined-only", library).splitlines():
        _, kind, symbol = line.split()
        name, _, version = symbol.partition("@@")
        if kind == "T" and "@" not in name:
            functions[version].append(name)
    _write_linkable(folder, soname, functions)


def write_declared_stub(soname: str, headers: Iterable[Path], names: str, folder: Path) -> None:
    """A stub with the C functions that `headers` declare, whose names match the pattern `names`."""
    code = "\n".join(_NOT_CODE.sub("", header.read_text(encoding="utf-8")) for header in headers)
    declared = sorted(set(re.findall(rf"\b({names})\s*\((?!\s*\*)", code)))
    _write_linkable(folder, soname, {"": declared})
