"""The versions of pages that wikimem has lately replaced and written, to recognise a save from an old buffer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wikimem._core.values import content_hash
from wikimem._store.catalog import Catalog

_KEPT = 400
_REVISION = re.compile(rb"\n<!-- wikimem [^<>]*\brev=(\w+)")


@dataclass(frozen=True, slots=True)
class Overwrite:
    path: str
    base: bytes  # what the editor had loaded
    saved: bytes
    lost: bytes  # what wikimem wrote meanwhile


def _revision(data: bytes | None) -> str:
    found = _REVISION.search(data or b"")
    return found[1].decode() if found else ""


def record(catalog: Catalog, versions: list[tuple[str, bytes | None]]) -> None:
    """Oldest first."""
    rows = [
        (path, rev, content_hash(data), data) for path, data in versions[-_KEPT:] if data and (rev := _revision(data))
    ]
    with catalog.db as db:
        db.execute("BEGIN IMMEDIATE")
        db.executemany("REPLACE INTO recent (path, rev, hash, data) VALUES (?, ?, ?, ?)", rows)
        db.execute("DELETE FROM recent WHERE number <= (SELECT max(number) FROM recent) - ?", (_KEPT,))


def overwrites(catalog: Catalog) -> Iterator[Overwrite]:
    """Pages whose bookkeeping has gone back to an earlier version's."""
    latest = "SELECT path, max(number) AS number FROM recent GROUP BY path"
    sql = f"SELECT path, rev, data FROM ({latest}) JOIN recent USING (path, number) JOIN files USING (path)"
    for path, rev, lost in catalog.rows(f"{sql} WHERE files.hash != recent.hash"):
        saved = catalog.read(path) or b""
        if _revision(saved) != rev:
            for base in catalog.column("SELECT data FROM recent WHERE path = ? AND rev = ?", path, _revision(saved)):
                yield Overwrite(path, base, saved, lost)
