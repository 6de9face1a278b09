"""From the bytes of a text file to its text."""

import re
from functools import lru_cache

from wikimem._core.errors import InvalidFile


@lru_cache(maxsize=1)  # a source is decoded for each of several checks in a row
def decoded(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, encoding_era=chardet.EncodingEra.MODERN_WEB, compat_names=False
    )
    return data.decode(found["encoding"] or "utf-8", "replace")


def decode_source(data: bytes, path: str) -> str:
    """With LF line ends."""
    if "\0" in (text := decoded(data)):
        raise InvalidFile(path, 1, "this is a binary file, not text.", hint="Save it as UTF-8 text.")
    return re.sub(r"\r\n?", "\n", text).removesuffix("\x1a")
