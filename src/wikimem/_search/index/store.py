"""The units that search can return, kept in step with the files that they come from."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wikimem._core.markup import visible, without_picture_paths
from wikimem._search.index.keywords import Keywords
from wikimem._store.database import AMONG, identity, open_database

_LAYOUT = "6"
_FILES_A_STEP = 2000


class Unit(NamedTuple):
    """A claim, a passage of a source, or a passage of a person's notes. `source` and the lines locate its words."""

    id: int
    file: str
    kind: str
    source: str
    start_line: int
    end_line: int
    vector: int  # the hash of the text to embed; 0 for a claim that shares its passage's vector
    title: str
    text: str
    date: str = ""
    status: str = "current"
    until: str = ""
    claim: str = ""
    successor: str = ""
    speaker: str = ""
    facets: str = ""  # such as "type:x", "tag:y" and "link:z", one a line
    support: float = 0.0  # a claim's confidence before decay, which would change the index every day
    evidence: str = "[]"  # JSON, as are the next two
    more_quotes: str = "[]"
    doubts: str = "{}"  # by the id of each newer claim that may have outdated it, its quote


class Brief(NamedTuple):
    """What ranking needs of a unit. It is read for many more than are shown."""

    id: int
    file: str
    kind: str
    title: str
    speaker: str
    date: str
    support: float
    length: int


class Text(NamedTuple):
    """What a closer look needs of a unit."""

    kind: str
    title: str
    speaker: str
    words: str  # with its title and the bullets above it


class Entry(NamedTuple):
    """A unit with the texts by which it is found, and the places in sources that it cites."""

    unit: Unit
    keywords: str
    meaning: str
    cites: Sequence[tuple[str, int, int]] = ()


_TABLES = f"""
CREATE TABLE IF NOT EXISTS units (id INTEGER PRIMARY KEY, {", ".join(Unit._fields[1:])}, meaning);
CREATE TABLE IF NOT EXISTS briefs (id INTEGER PRIMARY KEY, {", ".join(Brief._fields[1:])});
CREATE TABLE IF NOT EXISTS speakers (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS units_file ON units (file, start_line);
CREATE INDEX IF NOT EXISTS units_claim ON units (claim) WHERE claim != '';
CREATE INDEX IF NOT EXISTS units_vector ON units (vector) WHERE vector != 0;
CREATE TABLE IF NOT EXISTS cites (source TEXT, start_line INTEGER, end_line INTEGER, unit INTEGER, file TEXT);
CREATE INDEX IF NOT EXISTS cites_source ON cites (source, start_line);
CREATE INDEX IF NOT EXISTS cites_file ON cites (file);
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, signature TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vectors (hash INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS loose (hash INTEGER PRIMARY KEY);  -- the vectors that no approximate index has
CREATE TRIGGER IF NOT EXISTS vector_added AFTER INSERT ON vectors
    BEGIN INSERT OR IGNORE INTO loose VALUES (new.hash); END;
CREATE TRIGGER IF NOT EXISTS vector_gone AFTER DELETE ON vectors BEGIN DELETE FROM loose WHERE hash = old.hash; END;
CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value TEXT);
"""
_COLUMNS = ", ".join(f"units.{name}" for name in Unit._fields)


def number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()) >> 1


def _length(text: str) -> int:
    return len(visible(without_picture_paths(text)) if "](" in text else text)


class Store:
    def __init__(self, cache: Path) -> None:
        self.file = cache / f"search-{_LAYOUT}.db"
        self.db = open_database(self.file, _TABLES)
        self.opened = identity(self.file)
        self.claims, self.passages = (Keywords(cache / f"keywords-{_LAYOUT}" / name) for name in ("claims", "passages"))
        if self.claims.is_new or self.passages.is_new:
            self.db.executescript(
                "BEGIN IMMEDIATE; DELETE FROM files; DELETE FROM state WHERE name = 'generation'; COMMIT"
            )
        self.version = self.state("version")

    def state(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def update(
        self,
        generation: str,
        signatures: Callable[[str], Mapping[str, str | None]],
        entries: Callable[[str], Iterable[Entry]],
        progress: Callable[[int, int], None],
    ) -> None:
        """Indexes each file whose signature has changed. SQLite's write lock also guards tantivy's one writer.

        `signatures` gives those that may have changed since a generation, with None for a file to drop.
        """
        done, since = 0, self.state("generation")
        wanted = signatures(since) if since != generation else None
        while wanted is not None:
            with self.db as db:
                db.execute("BEGIN IMMEDIATE")
                known = dict(db.execute(f"SELECT * FROM files WHERE path {AMONG}", (json.dumps(list(wanted)),)))
                stale = sorted(path for path in wanted if known.get(path) != wanted[path])
                if stale:
                    progress(done, done + len(stale))
                    self._replace(stale[:_FILES_A_STEP], wanted, entries)
                    done += _FILES_A_STEP
                if len(stale) <= _FILES_A_STEP:
                    db.execute("REPLACE INTO state VALUES ('generation', ?)", (generation,))
                    wanted = None
        self.follow()

    def follow(self) -> None:
        """Takes in what has been indexed, by whoever."""
        if (version := self.state("version")) != self.version:
            self.version = version
            self.claims.reload()
            self.passages.reload()

    def paths(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT path FROM files")]

    def _replace(
        self, paths: list[str], wanted: Mapping[str, str | None], entries: Callable[[str], Iterable[Entry]]
    ) -> None:
        db, added = self.db, list[Entry]()
        afresh = not db.execute("SELECT 1 FROM files LIMIT 1").fetchone()
        for table in ("units", "briefs", "cites", "speakers") if afresh else ():
            db.execute(f"DELETE FROM {table}")
        for path in paths:
            db.execute("DELETE FROM briefs WHERE id IN (SELECT id FROM units WHERE file = ?)", (path,))
            for sql in ("units WHERE file", "cites WHERE file", "files WHERE path"):
                db.execute(f"DELETE FROM {sql} = ?", (path,))
            if signature := wanted[path]:
                db.execute("INSERT INTO files VALUES (?, ?)", (path, signature))
                # Consecutive ids keep a file's rows together on disk, and a passage next to its neighbours.
                first = number(path + signature) >> 21 << 20
                added += (e._replace(unit=e.unit._replace(id=first + n)) for n, e in enumerate(entries(path)))
        db.executemany(
            f"REPLACE INTO units VALUES ({'?, ' * len(Unit._fields)}?)", ((*e.unit, e.meaning) for e in added)
        )
        db.executemany(
            "INSERT INTO cites VALUES (?, ?, ?, ?, ?)",
            ((*place, e.unit.id, e.unit.file) for e in added for place in e.cites),
        )
        units = [e.unit for e in added]
        briefs = ((u.id, u.file, u.kind, u.title, u.speaker, u.date, u.support, _length(u.text)) for u in units)
        db.executemany("REPLACE INTO briefs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", briefs)
        db.executemany("INSERT OR IGNORE INTO speakers VALUES (?)", {(u.speaker,) for u in units if u.speaker})
        for keywords in (self.claims, self.passages):
            rows = (
                (e.unit.file, e.unit.id, e.keywords)
                for e in added
                if (e.unit.kind == "claim") == (keywords is self.claims)
            )
            keywords.replace(None if afresh else paths, rows)
        db.execute("REPLACE INTO state VALUES ('version', ?)", (os.urandom(8).hex(),))

    def _select(self, rest: str, *args: object) -> list[Unit]:
        return [Unit._make(row) for row in self.db.execute(f"SELECT {_COLUMNS} FROM {rest}", args)]

    def units(self, ids: Iterable[int]) -> dict[int, Unit]:
        return {unit.id: unit for unit in self._select(f"units WHERE id {AMONG}", json.dumps(list(ids)))}

    def briefs(self, ids: Iterable[int]) -> dict[int, Brief]:
        rows = self.db.execute(f"SELECT * FROM briefs WHERE id {AMONG}", (json.dumps(list(ids)),))
        return {row[0]: Brief._make(row) for row in rows}

    def texts(self, ids: Iterable[int]) -> dict[int, Text]:
        words = "CASE meaning WHEN '' THEN title || ' ' || text ELSE meaning END"
        sql = f"SELECT id, kind, title, speaker, {words} FROM units WHERE id {AMONG}"
        return {row[0]: Text._make(row[1:]) for row in self.db.execute(sql, (json.dumps(list(ids)),))}

    def speakers(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT name FROM speakers")]

    def claim(self, id: str) -> Unit | None:
        return next(iter(self._select("units WHERE claim = ? AND claim != ''", id)), None)

    def in_file(self, path: str, limit: int) -> list[Unit]:
        return self._select("units WHERE file = ? ORDER BY id LIMIT ?", path, limit)

    def claims_from(self, passage: Unit) -> list[Unit]:
        """The claims that quote lines of a passage."""
        return self.claims_at(passage.source, passage.start_line, passage.end_line)

    def claims_at(self, source: str, first_line: int, last_line: int) -> list[Unit]:
        rest = "cites JOIN units ON units.id = cites.unit WHERE cites.source = ? AND cites.start_line BETWEEN ? AND ?"
        return self._select(rest, source, first_line, last_line)
