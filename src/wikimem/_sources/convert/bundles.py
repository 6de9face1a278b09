"""The zip files that services hand out, and which of an export's files hold no content of their own."""

import io
import json
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from wikimem._core.errors import InvalidFile
from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.formats import PICTURES, is_converted, read_file
from wikimem._sources.convert.text import Given, Text, Unreadable, check_size, unzipped
from wikimem._sources.read import is_plain

Entry = Path | zipfile.Path  # a file in a folder or in a zip
_DEPTH = 2  # Notion puts zips into its zip
_SLACK_LISTS = re.compile(
    r"(?:(?:org_)?users|channels|groups|dms|mpims|integration_logs|canvases|lists|file_conversations|huddle_\w+)\.json"
)
_BESIDE_CHATS = re.compile(
    r"(?:users?|user_settings|message_feedback|model_comparisons|shared_conversations|export_manifest|shopping|sora)"
    r"\.json|chat\.html|file[-_]\w{12,}.*\.(?:png|jpe?g|webp)"
)
_CHATS = ("conversations.json", "conversations-000.json")


def above(entry: Entry, levels: int = 1) -> Entry:
    """The folder that holds it. Nothing is above the top of a zip."""
    for _ in range(levels):
        if isinstance(entry, Path):
            entry = entry.parent
        else:
            entry = zipfile.Path(entry.root, entry.at[: entry.at.rstrip("/").rfind("/") + 1])
    return entry


def is_bookkeeping(entry: Entry) -> bool:
    """Whether the file only serves the export that it is in, or repeats another of its files."""
    name, folder = entry.name, above(entry)
    if _SLACK_LISTS.fullmatch(name) and all((folder / own).exists() for own in ("users.json", "channels.json")):
        return True
    if _BESIDE_CHATS.fullmatch(name):
        return any((folder / own).exists() for own in _CHATS)
    if name.endswith(".csv"):  # Notion writes a database twice
        return (folder / f"{name[:-4]}_all.csv").exists()
    if name in ("sessions-index.json", "prod-mc-billing.json", "prod-mc-auth-mgmt-api.json"):
        return True
    # Claude Code keeps these in a folder with the name of the transcript.
    inside = re.search(r"([^/]+)/(?:subagents|tool-results)/[^/]+$", _path_of(entry))
    return bool(inside and (above(entry, 3) / f"{inside[1]}.jsonl").exists())


def _path_of(entry: Entry) -> str:
    return entry.as_posix() if isinstance(entry, Path) else entry.at


def people_near(entry: Entry, limit: float) -> dict[str, str]:
    """For a day of a Slack channel, the names of the workspace's users."""
    users = above(entry, 2) / "users.json"
    if re.fullmatch(r"\d{4}-\d\d-\d\d\.json", entry.name) and users.is_file() and size_of(users) <= limit:
        with suppress(Unreadable, InvalidFile, ValueError, OSError):
            return _people(read_entry(users))
    return {}


@lru_cache(maxsize=1)
def _people(data: bytes) -> dict[str, str]:
    from wikimem._sources.convert.messages import slack_name
    from wikimem._sources.convert.turns import dicts

    return {str(user.get("id")): slack_name(user) for user in dicts(json.loads(decode_source(data, "")))}


def size_of(entry: Entry) -> int:
    return entry.stat().st_size if isinstance(entry, Path) else entry.root.getinfo(entry.at).file_size


def read_entry(entry: Entry) -> bytes:
    try:
        return entry.read_bytes()
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise Unreadable("it is damaged, or locked with a password.", "Unpack it, and ingest the folder.") from None


def members(file: Path | io.BytesIO, limit: float) -> list[tuple[str, zipfile.Path]]:
    """Each file of a zip and of the zips in it, by name. Only what could be read counts toward the limit."""
    found, size, count = [], 0, 0
    waiting = [(file, 1)]
    while waiting:
        packed, depth = waiting.pop()
        archive = unzipped(packed)
        check_size(count := count + len(archive.infolist()), size, limit)
        for name, entry in _entries(archive):
            check_size(count, size := size + size_of(entry) * (is_plain(name) or is_converted(name)), limit)
            if name.lower().endswith(".zip") and depth < _DEPTH:
                waiting.append((io.BytesIO(read_entry(entry)), depth + 1))
            elif not name.lower().endswith(".zip"):
                found.append((name, entry))
    return sorted(found, key=lambda pair: pair[0])


def _entries(archive: zipfile.ZipFile) -> Iterator[tuple[str, zipfile.Path]]:
    root = zipfile.Path(archive)
    for member in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", member.filename) if part.strip(".")]
        is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
        is_link = member.external_attr >> 28 == 0o12
        entry = zipfile.Path(root.root, member.filename)
        if parts and not (member.is_dir() or is_hidden or is_link or is_bookkeeping(entry)):
            yield "/".join(parts), entry


def read_bundle(given: Given) -> Text:
    """A zip as one source, with each of its files in turn."""
    text, inside = Text(), members(io.BytesIO(given.data), given.unpacked_limit)
    readable = [(n, e) for n, e in inside if is_plain(n) or is_converted(n) and not n.lower().endswith(PICTURES)]
    for name, entry in readable:
        try:
            people = people_near(entry, given.unpacked_limit)
            own = _member(Given(read_entry(entry), f"raw/{name}", given.unpacked_limit, people))
        except (Unreadable, InvalidFile) as error:
            text.unread.append(f"{name}: {(error.problem if isinstance(error, InvalidFile) else error.args[0])[:-1]}")
            continue
        if len(readable) == 1:
            return own
        text.mark(name, date=own.header.get("date", ""), author=own.header.get("author", ""))
        text.parts += own.parts
        text.unread += (f"{name}: {problem}" for problem in own.unread)
        text.header["date"] = max(text.header.get("date", ""), own.header.get("date", ""))
    return text


def _member(given: Given) -> Text:
    if is_converted(given.path):
        return read_file(given)
    text = Text()
    if posixpath.splitext(given.path)[1].lower() in (".csv", ".tsv"):
        text.mark("Table", table="true")
    text.add(given.text)
    return text
