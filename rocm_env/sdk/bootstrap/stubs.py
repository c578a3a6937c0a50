"""Link stubs: libraries with the right soname and symbol versions, and no code."""

from __future__ import annotations

import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocm_env.core.errors import SdkError
from rocm_env.core.process import capture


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
        capture(["llvm-mc", "-triple=x86_64-linux-gnu", "-filetype=obj", "-o", stub], stdin=assembly)
        script.write_text(versions)
        versioned = [f"--version-script={script}"] if versions else []
        capture(["ld.lld", "-shared", "-z", "noexecstack", "-soname", soname, *versioned, stub, "-o", path])


def write_stub_of(library: Path, folder: Path) -> None:
    """Write a stub of `library` under its soname, with the link that `-l` needs."""
    found = re.search(r"\(SONAME\).*\[(.+)\]", capture(["llvm-readelf", "-d", library], error=SdkError))
    if not found:
        raise SdkError(f"{library.name} has no soname.")
    soname = found[1]
    functions: dict[str, list[str]] = defaultdict(list)
    for line in capture(["llvm-nm", "-D", "--defined-only", library], error=SdkError).splitlines():
        _, kind, symbol = line.split()
        name, _, version = symbol.partition("@@")
        if kind == "T" and "@" not in name:
            functions[version].append(name)
    write_stub(folder / soname, soname, functions)
    (folder / f"{soname.partition('.so')[0]}.so").symlink_to(soname)
