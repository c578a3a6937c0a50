"""Fetches files from PyPI and Debian by name and checksum, into the cache."""

from __future__ import annotations

import base64
import html
import http.client
import re
import shutil
import ssl
import urllib.error
import urllib.request
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote, unquote, urljoin, urlsplit

from packaging.utils import canonicalize_name

from rocm_env.core.cache import cache_root
from rocm_env.core.digests import file_sha256, value_digest
from rocm_env.core.errors import InputError
from rocm_env.core.files import staged_file
from rocm_env.settings.tool import Settings
from rocm_env.sources.registries import debian_mirrors, pip_settings

TIMEOUT_SECONDS = 30
ATTEMPTS = 3
_NETWORK_ERRORS = (
    urllib.error.URLError,
    http.client.HTTPException,
    ConnectionError,
    TimeoutError,
    ssl.SSLError,
)


class UnavailableError(InputError):
    """No address served the file."""


def pypi_folder() -> Path:
    """Laid out as PyPI's `packages/source` is: INITIAL/PROJECT/FILE."""
    return cache_root() / "sources/pypi"


def debian_folder() -> Path:
    """Laid out as a Debian mirror is."""
    return cache_root() / "sources/debian"


def _open(url: str, certificates: str | None) -> IO[bytes]:
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host, fragment="").geturl())
    if credentials:
        pair = unquote(credentials if ":" in credentials else f"{credentials}:")
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(pair.encode()).decode()}")
    context = ssl.create_default_context(cafile=certificates) if parts.scheme == "https" else None
    response: IO[bytes] = urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS, context=context)
    return response


def _reason(error: Exception) -> str:
    if isinstance(error, urllib.error.HTTPError):
        return f"HTTP {error.code}"
    cause = getattr(error, "reason", error)
    return str(getattr(cause, "strerror", None) or cause)


def _download(url: str, destination: Path, sha256: str | None, certificates: str | None) -> None:
    with _open(url, certificates) as response, staged_file(destination) as temporary:
        with temporary.open("wb") as handle:
            shutil.copyfileobj(response, handle)
        if getattr(response, "length", None):
            raise ConnectionError("the download broke off")
        if sha256 and (actual := file_sha256(temporary)) != sha256:
            raise InputError(
                f"{destination.name} has sha256 {actual}, but {sha256} was expected.",
                "If you changed the version, put the new checksum in the recipe. "
                "Otherwise the mirror serves another file: do not use it.",
            )


def _fetch(
    urls: Iterable[str],
    destination: Path,
    sha256: str | None,
    failures: list[str],
    certificates: str | None = None,
) -> bool:
    """A transfer that breaks off is tried again; a refusal moves on to the next address."""
    for url in urls:
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                _download(url, destination, sha256, certificates)
            except _NETWORK_ERRORS as error:
                if attempts_left and not isinstance(error, urllib.error.URLError):
                    continue
                failures.append(f"{url}: {_reason(error)}")
                break
            return True
    return False


def _is_cached(path: Path, sha256: str | None) -> bool:
    return path.is_file() and (sha256 is None or file_sha256(path) == sha256)


def _unavailable(name: str, failures: list[str], remedy: str) -> UnavailableError:
    return UnavailableError("\n  ".join([f"Cannot fetch {name}.", *failures]), remedy)


def fetch_debian(pool_path: str, sha256: str, settings: Settings) -> Path:
    destination = debian_folder() / pool_path
    if _is_cached(destination, sha256):
        return destination
    mirrors = debian_mirrors(settings)
    failures = [] if mirrors else ["The apt settings name no Debian mirror."]
    if not _fetch((f"{mirror}/{quote(pool_path)}" for mirror in mirrors), destination, sha256, failures):
        remedy = "Name a Debian mirror or archive that has it: export ROCM_ENV_DEBIAN_MIRROR=URL"
        raise _unavailable(destination.name, failures, remedy)
    return destination


def fetch_to(url: str, destination: Path, sha256: str) -> Path:
    failures: list[str] = []
    if not _is_cached(destination, sha256) and not _fetch([url], destination, sha256, failures):
        raise _unavailable(destination.name, failures, "Check that address.")
    return destination


def pypi_links(project: str, failures: list[str]) -> Iterator[tuple[str, str]]:
    """File name and address of each of a project's files, from the places that pip is set to use.

    Places that do not answer are added to `failures`.
    """
    pip = pip_settings()
    for page in [*pip.find_links, *(f"{index}/{canonicalize_name(project)}/" for index in pip.indexes)]:
        local = Path(urllib.request.url2pathname(urlsplit(page).path)) if page.startswith("file:") else None
        if local and not (local / "index.html").exists():
            yield from ((path.name, path.as_uri()) for path in sorted(local.glob("*")))
            continue
        address = (local / "index.html").as_uri() if local else page
        try:
            with _open(address, pip.certificates) as response:
                text = response.read().decode(errors="replace")
        except _NETWORK_ERRORS as error:
            failures.append(f"{page}: {_reason(error)}")
            continue
        for link in re.findall(r"""href=["']([^"']+)""", text):
            url = urljoin(address, html.unescape(link))
            yield unquote(PurePosixPath(urlsplit(url).path).name), url


def fetch_pypi(project: str, file_name: str, sha256: str | None) -> Path:
    destination = pypi_folder() / project[0] / project / file_name
    if _is_cached(destination, sha256):
        return destination
    failures: list[str] = []
    urls = (url for name, url in pypi_links(project, failures) if name == file_name)
    if not _fetch(urls, destination, sha256, failures, pip_settings().certificates):
        remedy = "Check the version, and that pip's index can be reached (`pip config list`, PIP_INDEX_URL)."
        raise _unavailable(file_name, failures or [f"No index lists it for {project}."], remedy)
    return destination


def fetch_url(url: str) -> Path:
    """Fetched anew each time: with no checksum, nothing says that the file is still the same."""
    name = PurePosixPath(urlsplit(url).path).name
    destination, failures = cache_root() / "sources/urls" / value_digest(url) / name, list[str]()
    if not _fetch([url], destination, None, failures):
        raise _unavailable(name, failures, "Check the address.")
    return destination
