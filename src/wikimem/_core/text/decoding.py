"""From the bytes of a text file to its text."""

import codecs
import re

from wikimem._core.errors import InvalidFile

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
)  # fmt: skip


def decode_source(data: bytes, path: str) -> str:
    """UTF-8, UTF-16 or Windows-1252, with LF line ends."""
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), "utf-8-sig")
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    if encoding == "utf-8-sig" and max(even, odd) > min(len(data), 2000) / 4:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252" if encoding == "utf-8-sig" else encoding, "replace")
    if "\0" in text:
        raise InvalidFile(path, 1, "this is a binary file, not text.", hint="Save it as UTF-8 text.")
    return re.sub(r"\r\n?", "\n", text).removesuffix("\x1a")
