"""A cache of what the files say, so that a command need not read every page. It can be deleted at any time."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wikimem._core.errors import InvalidFile
from wikimem._core.layout import Layout
from wikimem._core.schema import Schema
from wikimem._core.text.names import find_names
from wikimem._core.values import Source, content_hash
from wikimem._store import files
from wikimem._store.database import AMONG, identity, open_database
from wikimem._store.pages.edits import has_edits
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.links import links_of
from wikimem._store.pages.page import Page, decode, parse_page
from wikimem._store.pages.sources import read_source
from wikimem._store.scanner import Scanner

_LAYOUT = "2"
_BY_PAGE = ("pages", "names", "edges", "sources", "counts")
_TABLES = """
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp INTEGER, hash TEXT, raw INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE);
CREATE INDEX IF NOT EXISTS files_any_case ON files (path COLLATE NOCASE);
CREATE TABLE IF NOT EXISTS pages (path TEXT PRIMARY KEY, title TEXT, type TEXT, managed INTEGER, edited INTEGER,
    problem TEXT, line INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS names (key TEXT, core TEXT, name TEXT, parked TEXT, path TEXT);
CREATE INDEX IF NOT EXISTS names_parked ON names (key) WHERE parked != '';
CREATE TABLE IF NOT EXISTS edges (kind TEXT, name TEXT, path TEXT, PRIMARY KEY (kind, name, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sources (id TEXT, raw TEXT, version TEXT, origin TEXT, recorded TEXT, json TEXT, path TEXT);
CREATE TABLE IF NOT EXISTS recent (number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT, rev TEXT, hash TEXT, data BLOB,
    UNIQUE (path, rev));
CREATE TABLE IF NOT EXISTS counts (path TEXT PRIMARY KEY, json TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value TEXT);
""" + "".join(
    f"CREATE INDEX IF NOT EXISTS {table}_{column} ON {table} ({column});"
    for table, columns in {
        "names": "key core path",
        "edges": "path",
        "pages": "edited",
        "files": "raw",
        "sources": "id raw version origin recorded path",
    }.items()
    for column in columns.split()
)


def source_from_json(text: str) -> Source:
    given: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in json.loads(text).items()
    }
    return Source(**given)


def _clean(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


class Catalog:
    """Edges lead from a name to the pages that have it. Their kinds are those that `_edges` yields."""

    def __init__(self, root: Path, cache: Path, layout: Layout, parse: Callable[[str, str], Page]) -> None:
        self._layout, self._parse, self._began = layout, parse, 0.0
        self._root, self.file = root, cache / f"catalog-{_LAYOUT}.db"
        self.db = open_database(self.file, _TABLES)
        self.opened = identity(self.file)

    def close(self) -> None:
        self.db.close()

    def read(self, path: str) -> bytes | None:
        return files.read(self._root / path)

    def rows(self, sql: str, *args: object) -> list[Any]:
        return self.db.execute(sql, args).fetchall()

    def column(self, sql: str, *args: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, args)]

    def paths(self, kind: str, name: str) -> list[str]:
        return self.column("SELECT path FROM edges WHERE kind = ? AND name = ?", kind, name)

    def state(self, name: str) -> str:
        return next(iter(self.column("SELECT value FROM state WHERE name = ?", name)), "")

    @property
    def generation(self) -> str:
        """Differs whenever any content does."""
        return f"{self.state('epoch')} {self.column('SELECT max(number) FROM changes')[0] or 0}"

    def changed_since(self, generation: str) -> list[str] | None:
        """The files that changed, and the sources whose pages did. None if the catalogue has been rebuilt since."""
        epoch, _, number = generation.partition(" ")
        if epoch != self.state("epoch"):
            return None
        return self.column("SELECT path FROM changes WHERE number > ?", int(number))

    def refresh(self, scanner: Scanner, schema: Schema, settings: str, *, watch: bool) -> None:
        """Reads again each file that has changed, or all of them if the `settings` that they depend on have."""
        self._began, settled = time.time() - 1, self.state("settings") == settings
        found: Mapping[str, int | None] | None = scanner.changes() if settled else None
        whole = found is None
        if found is None:
            every = scanner.everything(watch=watch)
            found = self._differing(every) if settled else every
        if settled and not found:
            return
        try:
            with self.db as db:
                db.execute("BEGIN IMMEDIATE")
                if self.state("settings") != settings:
                    for table in ("files", "changes", *_BY_PAGE):
                        db.execute(f"DELETE FROM {table}")
                    state = {"settings": settings, "epoch": os.urandom(8).hex()}
                    db.executemany("REPLACE INTO state VALUES (?, ?)", state.items())
                    found = scanner.everything(watch=watch) if settled else found
                self._take(found, schema, whole=whole)
        except BaseException:
            scanner.close()  # its events are spent, and were not recorded
            raise

    def _differing(self, every: dict[str, int]) -> Mapping[str, int | None]:
        known = dict(self.db.execute("SELECT path, stamp FROM files"))
        found = {path: stamp for path, stamp in every.items() if known.pop(path, 0) != stamp or not stamp}
        return {**found, **dict.fromkeys(known)}

    def _take(self, found: Mapping[str, int | None], schema: Schema, *, whole: bool) -> None:
        rows = self.rows(f"SELECT * FROM files WHERE path {AMONG}", json.dumps(list(found)))
        known = {path: (stamp, old) for path, stamp, old, _ in rows}
        for path in known:
            # Another process may have made and recorded the file since our scan.
            if found[path] is None and (not whole or not (self._root / path).is_file() or self._is_old(path)):
                self.db.execute("DELETE FROM files WHERE path = ?", (path,))
                self._forget(path)
        for path, stamp in found.items():
            old_stamp, old_hash = known.get(path, (0, ""))
            if stamp is not None and (not stamp or stamp != old_stamp):
                self._read(path, stamp, old_hash, schema)

    def _is_old(self, path: str) -> bool:
        return (self._root / path).is_symlink() or (self._root / path).stat().st_ctime < self._began

    def _read(self, path: str, stamp: int, old_hash: str, schema: Schema) -> None:
        try:
            data = (self._root / path).read_bytes()
        except OSError:
            data = b""
        new_hash, raw = content_hash(data), self._layout.is_source(path)
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (path, stamp, new_hash, raw))
        if new_hash != old_hash:
            (self._forget if old_hash else self._note_change)(path)
            if not raw and not is_journal(path, text := decode(data)):
                self._add(path, text, schema)

    def _forget(self, path: str) -> None:
        self._note_change(path, *self.column("SELECT raw FROM sources WHERE path = ?", path))
        for source in self.column("SELECT id FROM sources WHERE path = ?", path):
            self._forget_counts(source)
        for table in _BY_PAGE:
            self.db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))

    def _forget_counts(self, source: str) -> None:
        """A source's standing decides whether its claims are proposals, which supersede nothing."""
        self.db.executemany("DELETE FROM counts WHERE path = ?", [(path,) for path in self.paths("cites", source)])

    def _note_change(self, *paths: str) -> None:
        self.db.executemany("REPLACE INTO changes (path) VALUES (?)", [(_clean(path),) for path in paths])

    def _add(self, path: str, text: str, schema: Schema) -> None:
        problem, line = "", 0
        try:
            page = self._parse(path, text)
            edges = set(_edges(page, schema, self._layout))
        except InvalidFile as error:
            # Its name and its sources are still needed, or its claims would be taken for deleted.
            problem, line = error.problem, error.line
            page = parse_page(path, "".join(re.findall(r"(?m)^# .*\n", text)[:1]))
            edges = {("cites", label) for label in re.findall(r"(?m)^\[\^([^\]\s]+)\]: ", text)}
        edited = page.managed and (
            has_edits(page)
            or page.book.get("at", path) != path
            or "unsettled" in page.book
            or (page.pinned and "guarded" not in page.book)
        )
        self.db.execute(
            "INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)",
            (path, _clean(page.title), _clean(page.type), page.managed, edited, problem, line),
        )
        names = {(e.subject, e.subject) for e in page.evidence if e.subject} | {
            (e.alias, e.subject) for e in page.evidence if e.subject and e.alias
        }
        if source := read_source(page, self._layout.sources):
            row = (
                source.id,
                source.path,
                source.version,
                source.origin,
                source.recorded,
                json.dumps(source._asdict()),
                path,
            )
            self.db.execute("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)", [_clean(cell) for cell in row])
            edges |= source_edges(source)
            self._forget_counts(_clean(source.id))
            self._note_change(source.path, *source.earlier.values())
        elif "merged" not in page.book and not (page.managed and page.type in ("source", "answer")):
            renamed = page.book.get("at", "").rpartition("/")[2] != f"{page.stem}.md"
            own = [page.title, page.book.get("subject", ""), page.stem if renamed else "", *page.aliases]
            names |= {(_clean(name), "") for name in own if name}
        self.db.executemany(
            "INSERT INTO names VALUES (?, ?, ?, ?, ?)",
            [(schema.key(n), schema.core(n), n, parked, path) for n, parked in names],
        )
        self.db.executemany(
            "INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", [(kind, _clean(name), path) for kind, name in edges]
        )


def source_edges(source: Source) -> set[tuple[str, str]]:
    edges = {("named", name) for name in source.names} | {("holds", path) for path in source.earlier.values()}
    edges |= {("refers", name.lstrip("~")) for name in (*source.replaces, *source.replaced_by)}
    return edges | {("state", source.state)}


def _edges(page: Page, schema: Schema, layout: Layout) -> Iterator[tuple[str, str]]:
    for e in page.evidence:
        yield from (("claim", e.claim), ("cites", e.source))
        if not e.subject:
            yield from (("mentions", schema.key(name)) for name in find_names(e.text, initial=e.text.count(":") == 0))
    for block in page.blocks:
        yield from (("rests", claim) for claim in block.rests if claim not in page.bullets)
    if page.pinned or page.meta.get("protected_since"):
        yield "state", "protected"
    if "unsummarised" in page.book:
        yield "state", "unsummarised"
    for link in links_of(page, layout.folder):
        if link.wikilink or layout.is_page(link.target) or layout.is_page(f"{link.target}.md"):
            yield "wikilink" if link.wikilink else "link", link.target
