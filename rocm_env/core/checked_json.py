"""JSON with a checksum, for cache entries in which one damaged word would change a result."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

from rocm_env.core.files import write_file


def _with_checksum(content: bytes) -> bytes:
    return b'["%s",\n%s]' % (hashlib.sha256(content).hexdigest().encode(), content)


def write_checked(path: Path, value: object) -> None:
    write_file(path, _with_checksum(json.dumps(value).encode()))


def read_checked(path: Path) -> Any:
    """None if the file is missing or damaged."""
    try:
        whole = path.read_bytes()
    except OSError:
        return None
    content = whole.partition(b"\n")[2][:-1]
    return json.loads(content) if whole == _with_checksum(content) else None
