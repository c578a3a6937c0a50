"""Some setup.py files fetch a prebuilt CUDA wheel, and compile only if the server has none."""

from __future__ import annotations

from typing import Any

from .settings import HookSettings


def patch_urllib(request: Any, _: HookSettings) -> None:
    stock_open = request.OpenerDirector.open

    def open_unless_wheel(self: Any, url: Any, *args: Any, **kwargs: Any) -> Any:
        address = getattr(url, "full_url", url)
        if address.partition("?")[0].endswith(".whl"):
            raise request.HTTPError(address, 404, "rocm-env builds from source", None, None)
        return stock_open(self, url, *args, **kwargs)

    request.OpenerDirector.open = open_unless_wheel
