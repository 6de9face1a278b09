"""Which converter takes which file, and the limits around it."""

import importlib
import json
import posixpath
import subprocess
import sys

from wikimem._core.config import Config
from wikimem._core.errors import InvalidFile, install_hint
from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.text import Text, Unreadable, open_archive, too_deep

# By suffix: the module, the function, and the extra that they need.
_CONVERTERS = {
    ".pdf": ("pdf", "read_pdf", "pdf"),
    ".docx": ("books", "read_docx", "documents"),
    ".epub": ("books", "read_epub", "documents"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), ("html", "read_html", "documents")),
    ".eml": ("mail", "read_mail", "documents"),
    ".mbox": ("mail", "read_mailbox", "documents"),
    **dict.fromkeys((".vtt", ".srt"), ("subtitles", "read_subtitles", "documents")),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".af"), ("data", "read_json", "")),
}
_TAKE_TEXT = ("read_subtitles", "read_json")
SUFFIXES = tuple(_CONVERTERS)
# A PDF of any size can keep its parser busy for ever. The other formats take time in step with their size.
_QUICK_BYTES = 1_000_000


def is_converted(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def convert(data: bytes, path: str, label: str, config: Config) -> str:
    """`path` gives the format, and `label` is what errors call the file."""
    suffix, limit = posixpath.splitext(path)[1].lower(), config.max_unpacked_mb * 1e6
    try:
        if suffix == ".pdf" or _unpacked_size(data, limit) > _QUICK_BYTES:
            return _in_a_process(data, suffix, limit, config.read_seconds)
        return convert_here(data, suffix, limit)
    except Unreadable as error:
        raise InvalidFile(label, error.args[2], error.args[0], hint=error.args[1]) from None


def _unpacked_size(data: bytes, limit: float) -> int:
    return (
        sum(member.file_size for member in open_archive(data, limit).infolist()) if data[:4] == b"PK\3\4" else len(data)
    )


def convert_here(data: bytes, suffix: str, unpacked_limit: float) -> str:
    module, function, extra = _CONVERTERS[suffix]
    try:
        read = getattr(importlib.import_module(f"wikimem._sources.convert.{module}"), function)
        text: Text = Text()
        if data.strip() and function in _TAKE_TEXT:
            text = read(decode_source(data, ""))
        elif data.strip():
            text = read(data, unpacked_limit) if module == "books" else read(data)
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
    return text.markdown(suffix[1:])


def _in_a_process(data: bytes, suffix: str, unpacked_limit: float, seconds: float) -> str:
    """Only a process can be stopped at a time limit."""
    command = [sys.executable, "-P", "-m", "wikimem._sources.convert", suffix, str(unpacked_limit)]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        hint = "Split it, or raise read_seconds in wikimem.toml."
        raise Unreadable(f"reading it takes more than {seconds:g} seconds.", hint) from None
    if done.returncode:
        raise Unreadable("its reader crashed or ran out of memory.", "Split it, or save it as text.")
    result = json.loads(done.stdout)
    if isinstance(result, list):
        raise Unreadable(*result)
    return str(result)
