"""All the text in a file, also what no reader shows: attachments, tracked deletions, comments, metadata."""

import email
import email.policy
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from wikimem._core.config import Config
from wikimem._core.errors import InvalidFile
from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.formats import convert
from wikimem._sources.convert.text import Unreadable, open_archive

_DEPTH = 4
_PRINTABLE = re.compile(rb"[\t\n\x20-\x7e]{12,}")


def contents(data: bytes, name: str, config: Config) -> Iterator[tuple[str, str]]:
    """Each text, with the name of the part that holds it. That is empty for the file's own text."""
    room = config.max_unpacked_mb * 1e6
    waiting = [("", name.lower(), data, 0)]
    while waiting:
        part, kind, data, depth = waiting.pop()
        yield from ((part, text) for text in _texts(data, kind, config, is_part=bool(depth)))
        for inner, inner_data in _parts(data, kind, room) if depth < _DEPTH else ():
            room -= len(inner_data)
            waiting.append((part or inner, inner.lower(), inner_data, depth + 1))


def _texts(data: bytes, kind: str, config: Config, *, is_part: bool) -> Iterator[str]:
    if is_part and data.startswith(b"%PDF"):
        with suppress(InvalidFile):
            yield convert(data, "attached.pdf", "", config)
    try:
        yield (text := decode_source(data, ""))
    except InvalidFile:
        yield from () if data.startswith(b"PK") else [b"\n".join(_PRINTABLE.findall(data)).decode()]
        return
    if is_part and text.lstrip().startswith("<"):
        # Word cuts a line into runs wherever it likes.
        yield re.sub(r"<[^<>]*>", "", re.sub(r"</(?:\w+:)?(?:p|si|div|li|td|del|ins)>|<br\b", r"\n\g<0>", text))


def _parts(data: bytes, kind: str, room: float) -> Iterator[tuple[str, bytes]]:
    """A part that is damaged or encrypted is passed over."""
    if data.startswith(b"PK"):
        with suppress(Unreadable):
            archive = open_archive(data, room)
            for member in archive.infolist():
                with suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
                    yield member.filename, archive.read(member)
    elif data.startswith(b"%PDF"):
        for stream in re.finditer(rb"(?<!end)stream\r?\n(?=x)", data):
            with suppress(zlib.error):
                inner = zlib.decompressobj().decompress(memoryview(data)[stream.end() :], max(1, int(room)))
                room -= len(inner)
                yield "its objects", inner
    elif kind.endswith((".eml", ".mbox")):
        for message in re.split(rb"(?m)^From \S+ .*\d{4}.*\n", data.removeprefix(b"\xef\xbb\xbf")):
            for part in email.message_from_bytes(message.lstrip(), policy=email.policy.default).walk():
                if isinstance(payload := part.get_payload(decode=True), bytes):
                    yield part.get_filename() or "its body", payload
