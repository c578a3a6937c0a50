"""Makes the two files of a precompiled header, and makes them again if they are damaged."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

from rocm_env.compiler.session import Session
from rocm_env.compiler.slots import run_in_slot, waited_for
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import BuildError
from rocm_env.core.files import staged_file, write_file

# clang leaves the virtual functions of templates out of a precompiled header, and instantiates them all
# when a user of that header first instantiates anything. A second header, on top of the first, is that user.
_INSTANTIATE_VIRTUALS = """\
template <class> void __rocm_env_template() {}
inline void __rocm_env_instantiate() { __rocm_env_template<int>(); }
"""


def include_lines(headers: Sequence[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def include_flags(precompiled: Path) -> list[str]:
    return ["-Xclang", "-include-pch", "-Xclang", str(precompiled)]


def _checksum(session: Session, path: Path) -> str:
    """A build reads the file for this once, and again only if it has been touched."""
    status = path.stat()
    known = Path(session.folder, "checksums", value_digest(path, status.st_ino, status.st_ctime_ns))
    if known.exists():
        return known.read_text()
    checksum, block = 0, bytearray(1 << 18)
    with path.open("rb", buffering=0) as handle:
        while size := handle.readinto(block):
            checksum = zlib.crc32(memoryview(block)[:size], checksum)
    write_file(known, str(checksum))
    return str(checksum)


def _precompile(session: Session, flags: list[str], text: str, result: Path) -> None:
    header = result.with_suffix(".h")
    write_file(header, text)
    command = [session.clang, *flags, "-w", "-S", "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"]
    with staged_file(result) as temporary:
        done = run_in_slot(session, [*command, "-fpch-instantiate-templates", header, "-o", temporary])
        if done.returncode:
            raise BuildError(done.stderr)


def built_chain(session: Session, folder: Path, headers: Sequence[str], flags: list[str]) -> Path:
    """The file to include."""
    chain, record = [folder / "leading.pch", folder / "virtuals.pch"], folder / "checksum"

    def checksums() -> bytes:
        return " ".join(_checksum(session, path) for path in chain).encode()

    with waited_for(Path(session.cache, "locks", folder.name), "a precompiled header"):
        os.utime(folder)
        if not all(path.exists() for path in (*chain, record)) or record.read_bytes() != checksums():
            _precompile(session, flags, include_lines(headers), chain[0])
            _precompile(session, [*flags, *include_flags(chain[0])], _INSTANTIATE_VIRTUALS, chain[1])
            write_file(record, checksums())
    return chain[-1]
