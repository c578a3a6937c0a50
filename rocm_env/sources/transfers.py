"""HTTP and file transfers, with back-off. It is imported late, as most commands download nothing."""

from __future__ import annotations

import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import httpx
from unearth import Link
from unearth.auth import MultiDomainBasicAuth
from unearth.collector import LinkCollectError, fetch_page, parse_html_page, parse_json_response
from unearth.fetchers import PyPIClient

TIMEOUT_SECONDS = 30
ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0
# A refused connection or an unknown host is none of these: the next address is the better bet.
_PASSING_FAULTS = (httpx.TimeoutException, httpx.ReadError, httpx.RemoteProtocolError)

Result = TypeVar("Result")


class TransferError(Exception):
    """Its text is the reason, without the address."""


def _raise_if_busy(response: httpx.Response) -> None:
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS or response.is_server_error:
        response.raise_for_status()


def _with_back_off(action: Callable[[], Result]) -> Result:
    pause = FIRST_PAUSE_SECONDS
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            return action()
        except httpx.HTTPStatusError as error:
            reason, asked = (
                f"HTTP {error.response.status_code}",
                error.response.headers.get("Retry-After", ""),
            )
            pause = max(pause, float(asked) if asked.isdecimal() else 0)
        except _PASSING_FAULTS as error:
            reason = "no answer in time" if isinstance(error, httpx.TimeoutException) else "it broke off"
        except (httpx.HTTPError, httpx.InvalidURL, LinkCollectError) as error:
            raise TransferError(str(error)) from None
        if attempts_left:
            time.sleep(min(pause, LONGEST_PAUSE_SECONDS))
            pause *= 2
    raise TransferError(f"{reason}, {ATTEMPTS} times")


class Transfers(AbstractContextManager["Transfers"]):
    """A login in an index's address also serves that host's files, as with pip."""

    def __init__(
        self,
        *,
        indexes: Sequence[str] = (),
        certificates: str | None = None,
        trusted_hosts: Sequence[str] = (),
    ) -> None:
        self._client = PyPIClient(
            trusted_hosts=trusted_hosts,
            verify=ssl.create_default_context(cafile=certificates),
            auth=MultiDomainBasicAuth(prompting=False, index_urls=indexes),
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
            event_hooks={"response": [_raise_if_busy]},
        )

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def download(self, url: str, destination: Path) -> None:
        def attempt() -> None:
            # Raw bytes, since some servers call an archive's own compression the transfer's.
            with self._client.get_stream(url, headers={"Accept-Encoding": "identity"}) as response:
                if not response.is_success:
                    raise TransferError(
                        "No such file" if url.startswith("file:") else f"HTTP {response.status_code}"
                    )
                with destination.open("wb") as handle:
                    handle.writelines(response.iter_raw())

        _with_back_off(attempt)

    def links(self, url: str) -> list[Link]:
        """Those of an index's page, in either of its formats."""
        page = _with_back_off(lambda: fetch_page(self._client, Link(url)))  # type: ignore[arg-type]
        try:
            return list(parse_json_response(page) if "json" in page.content_type else parse_html_page(page))
        except ValueError:
            raise TransferError("it is not an index's page") from None
