"""What publishing needs of a place."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from rocm_env.channel.contents import Listed


class Destination:
    """A channel somewhere. Nothing here ever replaces or removes a package."""

    name: str

    def under_label(self, label: str) -> Destination | None:
        """None if this kind of place has no labels."""
        return None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around all uploads. On leaving it without an error, the index names them."""
        yield

    def checksum(self, package: Listed) -> str | None:
        """The sha256 of the published file of this name, if there is one."""
        raise NotImplementedError

    def upload(self, package: Listed) -> None:
        raise NotImplementedError

    def upload_records(self, package: Listed) -> None:
        raise NotImplementedError
