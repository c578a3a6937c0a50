"""Checks a channel's records, then sends what the destination lacks."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rocm_env.channel.contents import Listed, listed_packages
from rocm_env.channel.labels import LABELS, MAIN, label_path
from rocm_env.channel.publish.destination import Destination
from rocm_env.channel.publish.folder import Folder
from rocm_env.channel.publish.hosted import KINDS, Hosted
from rocm_env.conda.build_record import read_build_record
from rocm_env.core.errors import AuditError, InputError
from rocm_env.core.files import locked
from rocm_env.gputest.gate import require_tested

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    file: str
    # `kept`: another build of the same inputs was published first, and stays, with its own records.
    status: Literal["uploaded", "planned", "present", "kept"]


def parse_destination(text: str, url: str | None, rattler_build: str) -> Destination:
    kind, colon, rest = text.partition(":")
    if text.startswith("s3://"):
        from rocm_env.channel.publish.s3 import Bucket  # boto3 takes long to import

        return Bucket(text, url, rattler_build)
    if kind in KINDS and rest and not rest.startswith("/"):
        return Hosted(kind, rest, url, rattler_build)
    if text.startswith("file://"):
        return Folder(Path(url2pathname(urlsplit(text).path)))
    if not text or (colon and kind.isalnum()):
        hosted = ", ".join(f"{name}:CHANNEL" for name in KINDS)
        raise InputError(f"Cannot publish to {text!r}.", f"Name a folder, s3://BUCKET/PATH, or {hosted}.")
    return Folder(Path(text).expanduser().resolve())


def _check(package: Listed, require: str | None, allow_untested: bool) -> None:
    record = read_build_record(package.path)
    if record is None or record["sha256"] != package.entry["sha256"]:
        raise AuditError(
            f"{package.path} is missing, has changed since it was built, or has no build record.",
            "Build it again with `rocm-env build`.",
        )
    if package.is_extension:
        if not record.get("audit", {}).get("passed"):
            raise AuditError(f"{package.path.name} has not passed the audit.", "Build it again.")
        require_tested(package.path, require, allow_untested=allow_untested)


def _send(package: Listed, destination: Destination, dry_run: bool) -> Outcome:
    published = destination.checksum(package)
    if published is not None and published != package.entry["sha256"]:
        return Outcome(package.place, "kept")
    if not dry_run:
        destination.upload_records(package)  # first, so that no package is ever there without them
        if published is None:
            destination.upload(package)
    return Outcome(package.place, "present" if published else "planned" if dry_run else "uploaded")


def publish(
    root: Path,
    destination: Destination,
    *,
    require: str | None = None,
    allow_untested: bool = False,
    dry_run: bool = False,
) -> Iterator[Outcome]:
    """Nothing is sent unless every package passes. After an interruption, call it again."""
    listed_packages(root)
    if Path(destination.name) == root:
        raise InputError(f"{root} cannot be published to itself.")
    with locked(root / ".lock", shared=True):  # no build may replace a package meanwhile
        labels = [label for label in (MAIN, *LABELS) if (root / label_path(label)).is_dir()]
        contents = {label: listed_packages(root / label_path(label)) for label in labels}
        for package in (package for packages in contents.values() for package in packages):
            _check(package, require, allow_untested)
        for label, packages in contents.items():
            place = destination.under_label(label) if label else destination
            if place is None:
                folder = root / label_path(label)
                log.warning(
                    "This server has no labels. If it is wanted, publish %s to a channel of its own.", folder
                )
                continue
            with nullcontext() if dry_run else place.writing():
                for package in packages:
                    outcome = _send(package, place, dry_run)
                    yield Outcome(f"{label_path(label)}/{outcome.file}".lstrip("/"), outcome.status)
