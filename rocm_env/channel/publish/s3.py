"""An S3 bucket. rattler-build uploads the packages and rattler indexes them; boto3 moves the records."""

from __future__ import annotations

import asyncio
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from rattler import Platform
from rattler.index import S3Credentials, index_s3

from rocm_env.channel.contents import Listed
from rocm_env.channel.labels import label_path
from rocm_env.channel.publish.destination import Destination
from rocm_env.channel.publish.records import records_to_write
from rocm_env.conda.index import SUBDIRS
from rocm_env.core.errors import InputError
from rocm_env.core.process import capture

_REMEDY = "Check the bucket, --url, and the AWS_* variables or AWS profile."


class Bucket(Destination):
    def __init__(self, address: str, endpoint: str | None, rattler_build: str) -> None:
        self.name, self._rattler_build = address.rstrip("/"), rattler_build
        self._bucket, _, folder = self.name.removeprefix("s3://").partition("/")
        self._folder = f"{folder}/" if folder else ""
        self._endpoint = endpoint or os.environ.get("S3_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT_URL")
        self._style: Any = "path" if self._endpoint else "virtual-host"
        self._indexes: dict[str, dict[str, Any]] = {}
        with self._talking():
            session = boto3.Session(
                os.environ.get("S3_ACCESS_KEY_ID"), os.environ.get("S3_SECRET_ACCESS_KEY"),
                os.environ.get("S3_SESSION_TOKEN"),
                os.environ.get("S3_REGION") or os.environ.get("AWS_REGION"),
            )  # fmt: skip
            if not (credentials := session.get_credentials()):
                raise InputError(f"There are no credentials for {self.name}.", _REMEDY)
            self._keys, self._region = (
                credentials.get_frozen_credentials(),
                session.region_name or "us-east-1",
            )
            config = Config(
                s3={"addressing_style": self._style.removesuffix("-host")},
                retries={"max_attempts": 2},
                request_checksum_calculation="when_required",
            )
            self._client = session.client("s3", self._region, endpoint_url=self._endpoint, config=config)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, ValueError) as error:
            raise InputError(f"{self.name}: {error}", _REMEDY) from None

    def _open(self, place: str) -> Any:
        try:
            return self._client.get_object(Bucket=self._bucket, Key=self._folder + place)["Body"]
        except self._client.exceptions.NoSuchKey:
            return None

    def _read(self, place: str) -> bytes | None:
        with self._talking():
            body = self._open(place)
            return bytes(body.read()) if body else None

    def under_label(self, label: str) -> Destination:
        return Bucket(f"{self.name}/{label_path(label)}", self._endpoint, self._rattler_build)

    @contextmanager
    def writing(self) -> Iterator[None]:
        yield
        keys = self._keys
        credentials = S3Credentials(
            self._client.meta.endpoint_url, self._region, keys.access_key, keys.secret_key, keys.token,
            self._style,
        )  # fmt: skip
        for subdir in SUBDIRS:
            try:
                asyncio.run(index_s3(self.name, credentials, Platform(subdir)))
            except Exception as error:  # py-rattler has no type of its own for this
                raise InputError(f"Cannot index {self.name}: {error}", "Publish again.") from None

    def checksum(self, package: Listed) -> str | None:
        subdir = package.path.parent.name
        with self._talking():
            if subdir not in self._indexes:
                index = json.loads(self._read(f"{subdir}/repodata.json") or b"{}")
                self._indexes[subdir] = index.get("packages.conda", {})
            if entry := self._indexes[subdir].get(package.path.name):
                return str(entry["sha256"])
            if not (body := self._open(package.place)):
                return None
            digest = hashlib.sha256()  # an interrupted run uploaded it, and did not get to the index
            for block in body.iter_chunks(1 << 20):
                digest.update(block)
            return digest.hexdigest()

    def upload(self, package: Listed) -> None:
        variables = {
            "S3_ENDPOINT_URL": self._client.meta.endpoint_url, "S3_REGION": self._region,
            "S3_ACCESS_KEY_ID": self._keys.access_key, "S3_SECRET_ACCESS_KEY": self._keys.secret_key,
            "S3_SESSION_TOKEN": self._keys.token, "S3_ADDRESSING_STYLE": self._style,
        }  # fmt: skip
        environment = {**os.environ, **{name: value for name, value in variables.items() if value}}
        command = [self._rattler_build, "upload", "s3", "--channel", self.name, str(package.path)]
        capture(command, error=InputError, env=environment)

    def upload_records(self, package: Listed) -> None:
        records = records_to_write(package.path, lambda suffix: self._read(package.place + suffix))
        with self._talking():
            for suffix, content in records.items():
                key = self._folder + package.place + suffix
                self._client.put_object(Bucket=self._bucket, Key=key, Body=content)
