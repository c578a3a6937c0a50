"""Adds to a package the check that runs when it is imported. The project's own files stay as they are."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rocm_env.core.files import write_file
from rocm_env.core.system import MODULE_SUFFIXES, WINDOWS
from rocm_env.sdk.indexes import AMD_INDEXES, torch_index

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class BuiltFor:
    """The fields of shipped/built_for.py."""

    package: str
    modules: Sequence[str]
    target: str
    processors: Sequence[str]  # empty for a package without device code
    torch: str  # major.minor, as is rocm; empty for a package that does not use torch
    rocm: str

    @property
    def torch_source(self) -> str:
        """What to tell pip, to get that torch."""
        index = torch_index(self.torch, self.rocm, windows=WINDOWS)
        devices = ",".join(f"device-{name}" for name in self.processors) or "device-all"
        extras = f"[{devices}]" if index in AMD_INDEXES.values() else ""
        return f'"torch{extras}=={self.torch}.*" --index-url {index}'


def record_line(name: str, content: bytes) -> str:
    """A line of a wheel's RECORD."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    quoted = '"' + name.replace('"', '""') + '"' if re.search(r'[,"\n]', name) else name
    return f"{quoted},sha256={digest},{len(content)}\n"


def import_roots(files: Sequence[str]) -> list[str]:
    """The outermost modules among a package's files. A namespace, which others share, is looked into."""
    names, roots = set(files), set()
    for parts in (name.split("/") for name in names if name.endswith(MODULE_SUFFIXES)):
        packages = (n for n in range(1, len(parts)) if "/".join([*parts[:n], "__init__.py"]) in names)
        depth = next(packages, len(parts))
        root = [*parts[: depth - 1], parts[depth - 1].partition(".")[0]]
        if all(part.isidentifier() for part in root):
            roots.add(".".join(root))
    return sorted(roots)


def add_import_check(site_packages: Path, installed: Sequence[str], built_for: BuiltFor) -> list[str]:
    """Returns the files added to those `installed`. Each package has its own copy, so none needs another."""
    if not built_for.processors and not built_for.torch:
        return []
    module = "_rocm_env_check_" + re.sub(r"\W", "_", built_for.package, flags=re.ASCII)
    values = asdict(built_for) | {"torch_source": built_for.torch_source}
    facts = "".join(f"{key.upper()} = {value!r}\n" for key, value in values.items())
    files = {f"{module}/{path.name}": path.read_bytes() for path in sorted(SHIPPED.glob("*.py"))}
    files[f"{module}/built_for.py"] = facts.encode()
    files[f"{module}.pth"] = f"import {module}; {module}.watch()\n".encode()
    for name, content in files.items():
        write_file(site_packages / name, content)
    for record in (site_packages / name for name in installed if re.fullmatch(r"[^/]+-info/RECORD", name)):
        lines = "".join(record_line(name, content) for name, content in files.items())
        write_file(record, record.read_bytes() + lines.encode())
    return list(files)
