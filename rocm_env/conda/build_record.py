"""The record beside a package: what it was built from, and its checksum."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rocm_env.core.digests import file_sha256
from rocm_env.core.files import write_json

BUILD_RECORD_FORMAT = 1
BUILD_RECORD_SUFFIX = ".build.json"


def write_build_record(package: Path, fields: Mapping[str, object]) -> None:
    record = {"format": BUILD_RECORD_FORMAT, "sha256": file_sha256(package), **fields}
    write_json(package.with_name(package.name + BUILD_RECORD_SUFFIX), record)


def read_build_record(package: Path) -> dict[str, Any] | None:
    """None when the record is absent, damaged, or of another file."""
    try:
        record: dict[str, Any] = json.loads(
            package.with_name(package.name + BUILD_RECORD_SUFFIX).read_bytes()
        )
        return record if record["sha256"] == file_sha256(package) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
