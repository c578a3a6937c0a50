"""Moves the password in a conda channel's address to where rattler looks for it.

rattler-build writes each dependency's address into the package, password and all.
"""

from __future__ import annotations

import functools
import json
import os
import re
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rocm_env.core.errors import InputError
from rocm_env.core.files import write_json

AUTH_FILE_VARIABLE = "RATTLER_AUTH_FILE"


@functools.cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    """Only its owner can read it, and it goes when this process ends."""
    return tempfile.TemporaryDirectory(prefix="rocm-env-")


def _known() -> dict[str, object]:
    path = os.environ.get(AUTH_FILE_VARIABLE, "")
    try:
        return dict(json.loads(Path(path).read_bytes())) if os.path.isfile(path) else {}
    except (ValueError, TypeError):
        raise InputError(f"{path}, which {AUTH_FILE_VARIABLE} names, is not a JSON object.") from None


def without_credentials(url: str) -> str:
    """The bare address. rattler, here and in the programs that we start, still logs in to its host."""
    parts = urlsplit(url)
    login: dict[str, object]
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return url
    if parts.username is not None:
        login = {
            "BasicHTTP": {"username": unquote(parts.username), "password": unquote(parts.password or "")}
        }
        parts = parts._replace(netloc=parts.netloc.rpartition("@")[2])
    elif token := re.match(r"/t/([^/]+)(?=/)", parts.path):
        login = {"CondaToken": token[1]}
        parts = parts._replace(path=parts.path[token.end() :])
    else:
        return url
    file = Path(_private_folder().name, "credentials.json")
    write_json(file, {**_known(), str(parts.hostname): login})
    os.environ[AUTH_FILE_VARIABLE] = str(file)
    return parts.geturl()
