"""Which converter takes which file, and the limits around it."""

import importlib
import json
import posixpath
import subprocess
import sys
from collections.abc import Mapping

from wikimem._core.config import Config
from wikimem._core.errors import InvalidFile, install_hint
from wikimem._sources.convert.text import Given, Text, Unreadable, open_archive, too_deep

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
# By suffix: the module, the function, and the extra that they need.
_OF_TEXT = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), ("html", "read_html", "documents")),
    **dict.fromkeys((".vtt", ".srt"), ("subtitles", "read_subtitles", "documents")),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".af"), ("data", "read_json", "")),
    ".ipynb": ("notebooks", "read_notebook", ""),
    ".org": ("org", "read_org", ""),
    **dict.fromkeys((".adoc", ".asciidoc"), ("asciidoc", "read_asciidoc", "")),
}
_CONVERTERS = {
    ".pdf": ("pdf", "read_pdf", "pdf"),
    ".docx": ("word", "read_docx", "documents"),
    ".pptx": ("slides", "read_slides", "documents"),
    **dict.fromkeys((".xlsx", ".xlsm"), ("sheets", "read_sheets", "documents")),
    ".epub": ("epub", "read_epub", "documents"),
    ".eml": ("mail", "read_mail", "documents"),
    ".mbox": ("mail", "read_mailbox", "documents"),
    ".zip": ("bundles", "read_bundle", ""),
    **_OF_TEXT,
    **dict.fromkeys(PICTURES, ("ocr", "read_picture", "ocr")),
}
SUFFIXES = tuple(_CONVERTERS)
# These can keep a parser busy for ever at any size. The other formats take time in step with their size.
_UNBOUNDED, _QUICK_BYTES = (".pdf", ".zip", *PICTURES), 1_000_000


def is_converted(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def is_packed(path: str) -> bool:
    """Whether the file has encoded parts, so that it cannot be treated as text."""
    return is_converted(path) and not path.lower().endswith(tuple(_OF_TEXT))


def convert(data: bytes, path: str, label: str, config: Config, people: Mapping[str, str] = {}) -> str:
    """`path` gives the format, and `label` is what errors call the file."""
    given = Given(data, path, config.max_unpacked_mb * 1e6, people)
    try:
        if path.lower().endswith(_UNBOUNDED) or _unpacked_size(given) > _QUICK_BYTES:
            return _in_a_process(given, config.read_seconds)
        return convert_here(given)
    except Unreadable as error:
        raise error.about(label) from None


def _unpacked_size(given: Given) -> int:
    if given.data[:4] != b"PK\3\4":
        return len(given.data)
    return sum(member.file_size for member in open_archive(given.data, given.unpacked_limit).infolist())


def convert_here(given: Given) -> str:
    return read_file(given).markdown(posixpath.splitext(given.path)[1].lower()[1:])


def read_file(given: Given) -> Text:
    suffix = posixpath.splitext(given.path)[1].lower()
    module, function, extra = _CONVERTERS[suffix]
    try:
        read = getattr(importlib.import_module(f"wikimem._sources.convert.{module}"), function)
        text: Text = read(given) if given.data.strip() else Text()
    except ImportError:
        raise Unreadable(f"reading {suffix} files needs the extra [{extra}].", install_hint(extra)) from None
    except RecursionError:
        raise too_deep() from None
    except InvalidFile as error:
        raise Unreadable(error.problem, error.hint) from None
    except Unreadable:
        raise
    except Exception as error:  # the parsers share no base class, and one bad file must not stop the others
        cause = f"{type(error).__name__}: {error}"[:120]
        raise Unreadable(f"it is damaged, or not a {suffix} file ({cause}).", "Save or export it again.") from None
    return text


def _in_a_process(given: Given, seconds: float) -> str:
    """Only a process can be stopped at a time limit."""
    command = [sys.executable, "-P", "-m", "wikimem._sources.convert"]
    request = json.dumps(given[1:]).encode() + b"\n" + given.data
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        hint = "Split it, or raise read_seconds in wikimem.toml."
        raise Unreadable(f"reading it takes more than {seconds:g} seconds.", hint) from None
    if done.returncode:
        raise Unreadable("its reader crashed or ran out of memory.", "Split it, or save it as text.")
    result = json.loads(done.stdout.splitlines()[-1])
    if isinstance(result, list):
        raise Unreadable(*result)
    return str(result)
