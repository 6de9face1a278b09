"""The pictures that a note or a saved page shows. They are kept where its links expect them."""

import html
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from wikimem._core.errors import WikimemError
from wikimem._core.text.decoding import decode_source
from wikimem._jobs.ingest.arrivals import Arrival, portable
from wikimem._jobs.ingest.screening import suspects_in
from wikimem._sources.convert import PICTURES
from wikimem._sources.convert.bundles import Entry, above
from wikimem._store.draft import Draft

_SHOWING = (".md", ".markdown", ".html", ".htm", ".org", ".adoc", ".asciidoc", ".rst", ".ipynb")
_EMBED = re.compile(
    r"!\[\[(?P<named>[^\]|#\n]+)|!\[[^\]\n]*\]\((?:<([^<>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))"
    r"""|<img\b[^<>]*?\ssrc=["']([^"'<>]+)|\[\[(?:file:|\./)([^\]\n]+)\]|image:: ?([^\s\[]+)"""
)


def embedded(arrival: Arrival, place: str) -> Iterator[Arrival]:
    """Each picture, placed beside a note at `place`. No link leads out of what was given to be ingested."""
    note, raw = arrival.entry, arrival.vault.layout.raw
    # What was typed or uploaded came with no folder, and its writer may have no right to this machine's files.
    if not note or not place.lower().endswith(_SHOWING) or place.startswith((f"{raw}remembered/", f"{raw}uploads/")):
        return
    ups = arrival.places[0].removeprefix(raw).count("/") - (not arrival.in_raw)
    text = decode_source(arrival.data, arrival.label) if arrival.is_converted else arrival.text
    for found in _EMBED.finditer(text):
        target = posixpath.normpath(unquote(html.unescape(found[found.lastindex or 0])))
        if not target.lower().endswith(PICTURES) or re.search(r"^/|[:\\\0]", target):
            continue
        for link in _by_name(note, target, ups) if found["named"] else [target]:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(place), link))
            if link.count("../") <= max(ups, 0) and (entry := _follow(above(note), link)):
                path = path if arrival.in_raw else raw + portable(path.removeprefix(raw))
                file = entry if isinstance(entry, Path) else arrival.file
                member = None if isinstance(entry, Path) else entry
                yield replace(arrival, label=link, places=(path,), file=file, member=member, given=None)
                break


def _by_name(note: Entry, name: str, ups: int) -> Iterator[str]:
    """Obsidian links by name, and keeps pictures beside a note or in a folder of attachments."""
    folder = above(note)
    for up in range(max(ups, 0) + 1):
        yield "../" * up + name
        yield from sorted(f"{'../' * up}{inner.name}/{name}" for inner in folder.iterdir() if inner.is_dir())
        folder = above(folder)


def _follow(at: Entry, link: str) -> Entry | None:
    with suppress(OSError):
        for part in link.split("/"):
            at = above(at) if part == ".." else at / part
            if (part != ".." and part.startswith(".")) or (isinstance(at, Path) and at.is_symlink()):
                return None
        return at if at.is_file() else None
    return None


def without_embedded(arrivals: Sequence[Arrival]) -> list[Arrival]:
    """A picture that belongs to a note is a source of its own only if the user names it."""
    loose = {a for a in arrivals if a.is_picture and not a.named}
    shown = {name for name, _ in arrivals[0].vault.catalog.edges("shows")} if loose else set()
    for arrival in arrivals if loose else ():
        with suppress(WikimemError):
            shown |= {picture.places[0] for picture in embedded(arrival, arrival.places[0])}
        arrival.release()
    return [a for a in arrivals if a not in loose or a.places[0] not in shown]


def keep_pictures(draft: Draft, arrival: Arrival, place: str) -> tuple[list[str], list[str]]:
    """Puts them into the draft. Returns the paths of those that are kept, and the links of those that cannot be."""
    pictures = {picture.places[0]: picture for picture in embedded(arrival, place)}
    ignored = set(draft.vault.writer.ignored(pictures)) if pictures else set()
    kept = [path for path, picture in pictures.items() if path not in ignored and _keep(draft, picture, path)]
    return kept, [picture.label for path, picture in pictures.items() if path not in kept]


def _keep(draft: Draft, picture: Arrival, path: str) -> bool:
    vault = draft.vault
    try:
        if not vault.layout.is_source(path) or any(suspects_in(picture.data, path, vault.config)):
            return False
    except WikimemError:
        return False
    if path not in draft.files and not vault.is_taken(path):
        draft.files[path] = picture.data
    elif path not in draft.files and vault.read(path) == picture.data:
        draft.include.append(path)
        return True
    return draft.files.get(path) == picture.data
