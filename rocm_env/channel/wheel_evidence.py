"""What a wheel carries of its conda package so that it can be tested, and the way back to such a package."""

from __future__ import annotations

import hashlib
import io
import json
import re
import tarfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import zstandard

from rocm_env.audit.archives import members
from rocm_env.core.errors import InputError

EVIDENCE = "rocm-env-evidence.zip"  # in the wheel's .dist-info
_KEPT = re.compile(r"info/(index\.json|hash_input\.json|tests/|rocm-env-build/)|etc/conda/test-files/")


def is_evidence(name: str) -> bool:
    return bool(_KEPT.match(name))


def pack_evidence(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _compressed_tar(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = (
                len(content),
                0o755 if content.startswith((b"\x7fELF", b"#!")) else 0o644,
            )
            tar.addfile(member, io.BytesIO(content))
    return zstandard.compress(packed.getvalue())


def _installed_name(name: str, index: Mapping[str, str]) -> str:
    is_windows, python = index["subdir"] == "win-64", re.search(r"_py3(\d+)_", index["build"])
    if outside := re.fullmatch(r"[^/]+\.data/(data|scripts)/(.+)", name):
        return outside[2] if outside[1] == "data" else f"{'Scripts' if is_windows else 'bin'}/{outside[2]}"
    return f"{'Lib' if is_windows else f'lib/python3.{python and python[1]}'}/site-packages/{name}"


def package_of_wheel(wheel: Path, folder: Path) -> Path:
    """A conda package of the wheel's own files, which the test step can install."""
    own, files = dict[str, bytes](), dict[str, bytes]()
    for name, copy in members(wheel):
        if name.endswith(f".dist-info/{EVIDENCE}"):
            files = {inner: file.read_bytes() for inner, file in members(copy) if is_evidence(inner)}
        else:
            own[name] = copy.read_bytes()
    if "info/index.json" not in files:
        raise InputError(
            f"{wheel} holds no tests of rocm-env's.",
            "`rocm-env build --wheel` makes one that does. `rocm-env audit` checks any wheel.",
        )
    index = json.loads(files["info/index.json"])
    files |= {_installed_name(name, index): content for name, content in own.items()}
    info = {name: content for name, content in files.items() if name.startswith("info/")}
    payload = {name: content for name, content in files.items() if name not in info}
    paths = [
        {
            "_path": name,
            "path_type": "hardlink",
            "sha256": hashlib.sha256(data).hexdigest(),
            "size_in_bytes": len(data),
        }
        for name, data in payload.items()
    ]
    info["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1}).encode()
    stem = "{name}-{version}-{build}".format(**index)
    package = folder / Path(index["subdir"]).name / Path(f"{stem}.conda").name
    package.parent.mkdir(parents=True)
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        archive.writestr(f"info-{stem}.tar.zst", _compressed_tar(info))
        archive.writestr(f"pkg-{stem}.tar.zst", _compressed_tar(payload))
    return package
