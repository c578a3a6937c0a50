"""Decodes text by its byte order mark."""

from __future__ import annotations

import codecs


def decode_with_bom(data: bytes, errors: str = "strict") -> str:
    """UTF-16 where the mark says so, else UTF-8. No mark is left, though some tools add a second."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # Broken UTF-16 has no bytes that could be carried through.
        text = data.decode("utf-16", "strict" if errors == "strict" else "replace")
    else:
        text = data.decode("utf-8", errors)
    return text.lstrip("\ufeff")
