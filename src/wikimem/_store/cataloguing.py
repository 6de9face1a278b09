"""Bringing the catalogue up to date with the files."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import text_of
from wikimem._core.layout import Layout
from wikimem._core.text.names import find_names
from wikimem._core.values import Evidence, Source, content_hash
from wikimem._store.catalog import Catalog, clean
from wikimem._store.database import AMONG
from wikimem._store.loading import PageLoader, lost_blocks
from wikimem._store.pages.edits import has_edits
from wikimem._store.pages.journals import is_journal
from wikimem._store.pages.ledger import evidence_as_json, read_ledger
from wikimem._store.pages.links import links_of
from wikimem._store.pages.page import MARK, Page, decode
from wikimem._store.pages.parsing import parse_page
from wikimem._store.pages.sources import read_source
from wikimem._store.scanner import Scanner
from wikimem._store.settings import Settings

_BY_PAGE = ("pages", "names", "edges", "sources", "counts", "problems")
_BY_LEDGER = ("evidence", "doubts", "problems")
# A page is where its revision or its marks turn up. A line is where its mark does.
_MOVES = """
SELECT DISTINCT gone.path, found.path, '' FROM edges gone JOIN edges found ON found.name = gone.name
WHERE gone.kind = 'gone' AND found.kind = 'unrecorded'
UNION ALL SELECT lost.path, stray.path, lost.name FROM edges lost JOIN edges stray ON stray.name = lost.name
WHERE lost.kind = 'lost' AND stray.kind = 'stray' AND lost.path != stray.path
"""
# The pages with a claim whose day has come since they were read, or has not come after all.
_DUE = """
SELECT path FROM edges WHERE kind = 'ahead' AND name <= ?1
UNION SELECT path FROM edges WHERE kind = 'come' AND name > ?1
"""


class Cataloguer:
    def __init__(self, root: Path, settings: Settings, catalog: Catalog, loader: PageLoader, today: str) -> None:
        self._root, self._settings, self._catalog, self._loader = root, settings, catalog, loader
        self._layout, self._schema, self._db = settings.layout, settings.schema, catalog.db
        self._began, self._today = 0.0, today
        self._stale: set[str] = set()  # pages to read again

    def refresh(self, scanner: Scanner, *, watch: bool) -> None:
        """Reads again each file that has changed, or all of them if the settings that they depend on have."""
        fingerprint = self._settings.fingerprint
        self._began, settled = time.time() - 1, self._catalog.state("settings") == fingerprint
        found: Mapping[str, int | None] | None = scanner.changes() if settled else None
        whole = found is None
        if found is None:
            known = dict(self._db.execute("SELECT path, stamp FROM files")) if settled else {}
            found = scanner.differing(known, watch=watch)
        due = {path for (path,) in self._db.execute(_DUE, (self._today,))}
        if settled and not found and not due:
            return
        try:
            with self._db as db:
                db.execute("BEGIN IMMEDIATE")
                if self._catalog.state("settings") != fingerprint:
                    for table in {"files", "changes", "moves", *_BY_PAGE, *_BY_LEDGER}:
                        db.execute(f"DELETE FROM {table}")
                    state = {"settings": fingerprint, "epoch": os.urandom(8).hex()}
                    db.executemany("REPLACE INTO state VALUES (?, ?)", state.items())
                    found = scanner.differing({}, watch=watch) if settled else found
                self._stale = due
                self._take(found, whole=whole)
                self._read_pages()
        except BaseException:
            scanner.close()  # its events are spent, and were not recorded
            raise

    def _take(self, found: Mapping[str, int | None], *, whole: bool) -> None:
        rows = self._db.execute(f"SELECT * FROM files WHERE path {AMONG}", (json.dumps(list(found)),))
        known = {path: (stamp, old) for path, stamp, old, _ in rows}
        for path in known:
            # Another process may have made and recorded the file since our scan.
            if found[path] is None and (not whole or not (self._root / path).is_file() or self._is_old(path)):
                self._db.execute("DELETE FROM files WHERE path = ?", (path,))
                self._changed(path, b"")
        for path, stamp in found.items():
            old_stamp, old_hash = known.get(path, (0, ""))
            if stamp is not None and (not stamp or stamp != old_stamp):
                data = self._bytes(path)
                row = (path, stamp, content_hash(data), self._layout.is_source(path))
                self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
                if row[2] != old_hash:
                    self._changed(path, data)

    def _bytes(self, path: str) -> bytes:
        try:
            return (self._root / path).read_bytes()
        except OSError:
            return b""

    def _is_old(self, path: str) -> bool:
        return (self._root / path).is_symlink() or (self._root / path).stat().st_ctime < self._began

    def _changed(self, path: str, data: bytes) -> None:
        self._note_change(path)
        if self._layout.is_page(path):
            self._stale.add(path)
        elif page := self._layout.recorded_page(path):
            self._stale.add(page)
        elif self._layout.is_ledger(path):
            self._read_ledger(path, decode(data))

    def _note_change(self, *paths: str) -> None:
        self._db.executemany("REPLACE INTO changes (path) VALUES (?)", [(clean(path),) for path in paths])

    def _read_ledger(self, path: str, text: str) -> None:
        db, before = self._db, set(self._db.execute("SELECT page, json FROM evidence WHERE path = ?", (path,)))
        doubted = [key for (key,) in db.execute("SELECT key FROM doubts WHERE path = ?", (path,))]
        for table in _BY_LEDGER:
            db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
        try:
            rows = list(read_ledger(path, text).rows.values())
        except InvalidFile as error:
            rows = []
            db.execute("INSERT INTO problems VALUES (?, ?, ?)", (path, error.line, error.problem))
        cells = [
            (e.key, clean(self._layout.pages + page), e.recorded, json.dumps(evidence_as_json(e)), path)
            for page, e in rows
        ]
        db.executemany("INSERT INTO evidence VALUES (?, ?, ?, ?, ?)", cells)
        pairs = [pair for _, e in rows for key in e.judged("doubts") for pair in ((e.key, key), (key, e.key))]
        db.executemany("INSERT INTO doubts VALUES (?, ?, ?)", [(*pair, path) for pair in pairs])
        self._stale |= {page for page, _ in before ^ {(cell[1], cell[3]) for cell in cells}}
        self._stale |= {self._catalog.page_of_evidence(key) for key in {*doubted, *(key for key, _ in pairs)}} - {""}

    def _read_pages(self) -> None:
        """A move shows only once both of its ends have been read, and then they are read again."""
        if not self._stale:
            return
        moved = {path for row in self._db.execute("SELECT origin, target FROM moves") for path in row}
        self._db.execute("DELETE FROM moves")
        for path in sorted(self._stale | moved):
            self._read_page(path)
        moves: dict[tuple[str, str], str] = {}
        for origin, target, mark in sorted(self._db.execute(_MOVES), key=lambda move: (move[2], move[1])):
            if (origin, "") not in moves and (mark or target not in moves.values()):
                moves.setdefault((origin, mark), target)
        self._db.executemany("INSERT INTO moves VALUES (?, ?, ?)", [(a, b, mark) for (a, mark), b in moves.items()])
        for path in sorted({*(origin for origin, _ in moves), *moves.values()}):
            self._read_page(path)

    def _read_page(self, path: str) -> None:
        db = self._db
        for id, raw in db.execute("SELECT id, raw FROM sources WHERE path = ?", (path,)).fetchall():
            self._source_changed(id, raw)
        for table in _BY_PAGE:
            db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
        self._note_change(path)
        exists, data = bool(db.execute("SELECT 1 FROM files WHERE path = ?", (path,)).fetchone()), self._bytes(path)
        if is_journal(path, text := decode(data)) or (not exists and (self._root / path).exists()):
            return
        try:
            unmoved = self._loader.in_place(path, data)
            page, readable = self._loader.with_moves(unmoved), True
            edges = {*_traces(unmoved, exists=exists), *(self._edges(page) if exists else ())}
        except InvalidFile as error:
            # Its name and its sources are still needed, or its claims would be taken for deleted.
            db.execute(
                "REPLACE INTO problems VALUES (?, ?, ?)",
                (path, error.line, error.problem if error.path == path else str(error)),
            )
            page, readable = parse_page(path, "".join(re.findall(r"(?m)^# .*\n", text)[:1])), False
            cited = [json.loads(row)["source"] for row in self._catalog.evidence(path)]
            edges = {("cites", id) for id in (*cited, *re.findall(r"(?m)^\[\^([^\]\s]+)\]: .*<!-- source", text))}
        if exists:
            edges |= self._add_page(page, readable, content_hash(data))
        db.executemany(
            "INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", [(kind, clean(name), path) for kind, name in edges]
        )

    def _source_changed(self, id: str, *paths: str) -> None:
        """A source's standing decides whether its claims are proposals, which supersede nothing."""
        self._db.executemany(
            "DELETE FROM counts WHERE path = ?", [(path,) for path in self._catalog.paths("cites", id)]
        )
        self._note_change(*paths)

    def _add_page(self, page: Page, readable: bool, text_hash: str) -> set[tuple[str, str]]:
        """Returns the edges of the source that it is the page of."""
        db, schema = self._db, self._schema
        counts = (len({getattr(e, name) for e in page.evidence}) for name in ("claim", "source"))
        signature = (page.signature or text_hash) + max(
            (e.date[:10] for e in _announced(page) if e.date[:10] <= self._today), default=""
        )
        row = (page.path, clean(page.title), clean(page.type), page.managed, readable, *counts, signature)
        db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        names = {(name, e.subject) for e in page.evidence if e.subject for name in (e.subject, e.alias) if name}
        if source := read_source(page, self._layout.sources):
            cells = (
                source.id,
                source.path,
                source.version,
                source.origin,
                source.recorded,
                json.dumps(source._asdict()),
            )
            db.execute("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)", [*map(clean, cells), page.path])
            self._source_changed(source.id, source.path, *source.earlier.values())
        elif "merged" not in page.state and not (page.managed and page.type in ("source", "answer")):
            is_ours = page.state.get("file", page.state.get("at", "").rpartition("/")[2][:-3]) == page.stem
            own = [page.title, page.state.get("subject", ""), "" if is_ours else page.stem, *page.aliases]
            names |= {(name, "") for name in own if name}
        cleaned = [(clean(name), clean(parked)) for name, parked in names]
        db.executemany(
            "INSERT INTO names VALUES (?, ?, ?, ?, ?)",
            [(schema.key(name), schema.core(name), name, parked, page.path) for name, parked in cleaned],
        )
        return source_edges(source) if source else set()

    def _edges(self, page: Page) -> Iterator[tuple[str, str]]:
        for e in page.evidence:
            yield from (("claim", e.claim), ("cites", e.source))
            names = () if e.subject else find_names(e.text, initial=":" not in e.text)
            yield from (("mentions", self._schema.key(name)) for name in names)
        yield from (("ahead" if e.date[:10] > self._today else "come", e.date[:10]) for e in _announced(page))
        own = {e.claim for e in page.evidence}
        cited = (
            *(id for block in page.blocks for id in block.claims),
            *re.findall(r"(\w+):", page.state.get("used", "")),
        )
        yield from (("rests", id) for id in cited if id not in own)
        yield from (("state", name) for name in _states(page))
        if "part_of" in page.state:
            yield "part_of", page.state["part_of"]
        yield from _link_edges(page, self._layout)


def _announced(page: Page) -> list[Evidence]:
    """What the wiki learnt before it started to hold."""
    return [e for e in page.evidence if e.date[:10] > e.recorded[:10]]


def _link_edges(page: Page, layout: Layout) -> Iterator[tuple[str, str]]:
    for link in links_of(page, layout.folder):
        if link.wikilink or layout.is_page(link.target) or layout.is_page(f"{link.target}.md"):
            yield "wikilink" if link.wikilink else "link", link.target


def _states(page: Page) -> list[str]:
    has_moved = page.moved_from or page.has_moved_lines
    is_unsettled = page.is_unsettled and not page.is_format1
    edited = (
        has_edits(page)
        or has_moved
        or is_unsettled
        or "unsettled" in page.state
        or (page.pinned and "guarded" not in page.state)
    )
    states = {
        "protected": page.pinned or page.meta.get("protected_since"),
        "unwritten": "unwritten" in page.state,
        "format1": page.is_format1,
        "edited": page.managed and edited,
        "unsettled": page.is_unsettled and page.record and not has_moved,
    }
    return [name for name, holds in states.items() if holds]


def _traces(page: Page, *, exists: bool) -> Iterator[tuple[str, str]]:
    """The edges by which moves are found."""
    record = page.record
    known = {mark for block in (record.blocks if record else ()) for mark in block.marks}
    strays = set(MARK.findall(page.text)) - known if "[^" in page.text and not page.is_format1 else set()
    yield from (("lost", block.marks[0]) for block in lost_blocks(page))
    yield from (("stray", mark) for mark in strays)
    if not exists and (record or page.evidence):
        yield "state", "edited"
        yield from (
            ("gone", name) for name in (*known, *(r for chain in (record.chains if record else ()) for r in chain))
        )
    elif not record:
        yield from (("unrecorded", name) for name in (*strays, *text_of(page.meta.get("revision")).split()))


def source_edges(source: Source) -> set[tuple[str, str]]:
    edges = {("named", name) for name in source.names} | {("holds", path) for path in source.earlier.values()}
    edges |= {("refers", name.lstrip("~")) for name in (*source.replaces, *source.replaced_by)}
    return edges | {("shows", path) for path in source.pictures} | {("state", source.state)}
