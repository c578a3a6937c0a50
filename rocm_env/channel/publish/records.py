"""The records that lie beside a package, merged with those that are published already."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rocm_env.conda.build_record import BUILD_RECORD_SUFFIX
from rocm_env.gputest.junit import junit_xml
from rocm_env.gputest.record import JUNIT_SUFFIX, RECORD_SUFFIX, read_results, record_path


def _of_same_file(published: bytes | None, own: bytes) -> dict[str, Any] | None:
    """An interrupted upload of another build of the same name may have left its record."""
    try:
        record = json.loads(published or b"")
        return record if record["sha256"] == json.loads(own)["sha256"] else None
    except (ValueError, KeyError, TypeError):
        return None


def records_to_write(package: Path, published: Callable[[str], bytes | None]) -> dict[str, bytes]:
    """By suffix, as `published` is asked. Test results are added to, and none is lost."""
    files = {}
    build = package.with_name(package.name + BUILD_RECORD_SUFFIX).read_bytes()
    if _of_same_file(published(BUILD_RECORD_SUFFIX), build) is None:
        files[BUILD_RECORD_SUFFIX] = build
    if own := read_results(package):
        text = record_path(package).read_bytes()
        known = (_of_same_file(published(RECORD_SUFFIX), text) or {}).get("results", [])
        if new := [result for result in own if result not in known]:
            results = sorted([*known, *new], key=lambda result: str(result["time"]))
            files[JUNIT_SUFFIX] = junit_xml(package.name, results).encode()
            files[RECORD_SUFFIX] = json.dumps(json.loads(text) | {"results": results}, indent=1).encode()
    return files
