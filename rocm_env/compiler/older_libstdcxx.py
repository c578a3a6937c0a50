"""Lets what is compiled against GCC 14's C++ headers load with GCC 11's library.

A torch from pip loads the system's libstdc++, which on Ubuntu 22.04, Debian 12 and RHEL 9 lacks two
functions that those headers make nearly every file refer to. They are linked in instead, hidden.
"""

from __future__ import annotations

from pathlib import Path

from rocm_env.compiler.toolchain import host_flags
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import SdkError
from rocm_env.core.files import staged_directory
from rocm_env.core.process import capture
from rocm_env.sdk import Sdk

_ARCHIVE = "librocm-env-libstdcxx.a"
_SOURCE = Path(__file__).with_suffix(".cpp")


def older_libstdcxx_flags(sdk: Sdk, prefix: Path, cache: Path) -> list[str]:
    """For the end of a link line. The archive adds nothing to a library that needs neither function."""
    headers = [path.parent.name for path in sorted(prefix.glob("lib/gcc/*/*/include"))]
    folder = cache / "predefined" / f"libstdcxx-{value_digest(_SOURCE.read_text(), headers, sdk.hip_version)}"
    if not folder.is_dir():
        with staged_directory(folder) as staged:
            flags = [*host_flags(sdk, prefix), "-std=c++17", "-O2", "-fPIC", "-xc++", "-c", "-"]
            source = _SOURCE.read_text()
            capture([sdk.clang, *flags, "-o", "functions.o"], error=SdkError, cwd=staged, stdin=source)
            code = (staged / "functions.o").read_bytes()
            # lld needs no index, and not every SDK has an archiver.
            header = f"!<arch>\n{'functions.o/':<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(code):<10}`\n"
            (staged / _ARCHIVE).write_bytes(header.encode() + code + b"\n" * (len(code) % 2))
    return [str(folder / _ARCHIVE), f"-Wl,--exclude-libs={_ARCHIVE}"]
