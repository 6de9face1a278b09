"""Listing, reading and writing files."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from wikimem._core.errors import InvalidFile
from wikimem._core.values import content_hash

IGNORE = ".wikimemignore"
# A file written this recently could change again without its times changing.
_UNSETTLED_NS = 50_000_000
_COARSE_NS = 2_000_000_000


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def hash_of(data: bytes | None) -> str | None:
    return None if data is None else content_hash(data)


def write(path: Path, data: bytes | None, *, check: Callable[[], None] = lambda: None, durable: bool = False) -> None:
    """Replaces the file in one step, or deletes it. `check` runs at the last moment, and may raise."""
    if data is None:
        check()
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".wikimem-{os.getpid()}-{time.monotonic_ns()}.tmp")
    try:
        with temporary.open("wb") as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        check()
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def is_hidden(name: str) -> bool:
    """Also editors' leftovers, and downloads that are under way."""
    return name[0] in ".#~" or name.endswith(("~", ".tmp", ".part", ".crdownload")) or name == "node_modules"


def is_unicode(path: str) -> bool:
    """The bytes of a name that is not UTF-8 come as surrogates."""
    return path.isascii() or not re.search("[\ud800-\udfff]", path)


def unlisted(folder: str) -> Iterator[str]:
    """The links below a folder, and the files whose names are not UTF-8."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in entries if not is_hidden(entry.name)):
            if entry.is_symlink() or not is_unicode(entry.name):
                yield entry.path
            elif entry.is_dir():
                yield from unlisted(entry.path)


def walk(
    folder: str, prefix: str = "", enter: Callable[[str], bool] = lambda _: True
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Files below a folder with their relative paths. Hidden files and links are passed over."""
    waiting = [(folder, prefix)]
    while waiting:
        folder, prefix = waiting.pop()
        if not enter(prefix):
            continue
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError), os.scandir(folder) as entries:
            for entry in entries:
                if is_hidden(name := entry.name):
                    continue
                if entry.is_file(follow_symlinks=False):
                    yield prefix + name, entry
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append((entry.path, f"{prefix}{name}/"))


def ignoring(patterns: str) -> Callable[[str], bool]:
    """A test of paths against patterns in the syntax of .gitignore."""
    if not patterns.strip():
        return lambda _: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns.splitlines()).match_file
    except ValueError as error:
        raise InvalidFile(IGNORE, 1, f"a pattern is not valid ({error}).", hint="Write it as in .gitignore.") from None


def stamp(stat: os.stat_result, now: int) -> int:
    """A number that changes when the file does; 0 where only its bytes can tell."""
    written = stat.st_ctime_ns if os.name != "nt" else stat.st_mtime_ns
    settled = now - written > (_UNSETTLED_NS if written % 1_000_000_000 else _COARSE_NS)
    return hash((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)) if settled else 0
