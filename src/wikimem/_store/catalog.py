"""A cache of what the files say, so that a command need not read every page. It can be deleted at any time."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wikimem._core.results import Finding
from wikimem._core.values import Source
from wikimem._store.database import AMONG, identity, open_database
from wikimem._store.pages.jsonlines import with_tuples

_LAYOUT = "3"
_TABLES = """
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp INTEGER, hash TEXT, raw INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changes (number INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE);
CREATE INDEX IF NOT EXISTS files_any_case ON files (path COLLATE NOCASE);
CREATE TABLE IF NOT EXISTS pages (path TEXT PRIMARY KEY, title TEXT, type TEXT, managed INTEGER, readable INTEGER,
    claims INTEGER, sources INTEGER, signature TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS problems (path TEXT PRIMARY KEY, line INTEGER, problem TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS names (key TEXT, core TEXT, name TEXT, parked TEXT, path TEXT);
CREATE INDEX IF NOT EXISTS names_parked ON names (key) WHERE parked != '';
CREATE TABLE IF NOT EXISTS edges (kind TEXT, name TEXT, path TEXT, PRIMARY KEY (kind, name, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sources (id TEXT, raw TEXT, version TEXT, origin TEXT, recorded TEXT, json TEXT, path TEXT);
CREATE TABLE IF NOT EXISTS evidence (key TEXT, page TEXT, recorded TEXT, json TEXT, path TEXT);
CREATE TABLE IF NOT EXISTS doubts (key TEXT, other TEXT, path TEXT);
CREATE TABLE IF NOT EXISTS moves (origin TEXT, target TEXT, mark TEXT);
CREATE TABLE IF NOT EXISTS counts (path TEXT PRIMARY KEY, json TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value TEXT);
""" + "".join(
    f"CREATE INDEX IF NOT EXISTS {table}_{column} ON {table} ({column});"
    for table, columns in {
        "names": "key core path",
        "edges": "path",
        "files": "raw",
        "sources": "id raw version origin recorded path",
        "evidence": "key page path",
        "doubts": "key path",
    }.items()
    for column in columns.split()
)
_TYPE = "coalesce(nullif(type, ''), 'note')"
_STARTS_WITH = "key >= ?1 AND key < ?1 || '!'"
_NAME_FILTERS = {"key": "key = ?", "core": "core = ?", "start": _STARTS_WITH, "unparked": "parked = ?"}


class PageRow(NamedTuple):
    path: str
    title: str
    type: str
    managed: bool
    readable: bool
    claims: int  # of any status
    sources: int
    signature: str  # changes with its text and its evidence


class NameRow(NamedTuple):
    key: str
    parked: str  # the subject, if its claims wait on another page
    path: str
    title: str
    managed: bool
    type: str


def clean(text: str) -> str:
    """As SQLite can store it."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


class Catalog:
    """Edges lead from a name to the pages that have it. `cataloguing` fills the tables, and lists the kinds of edge."""

    def __init__(self, cache: Path) -> None:
        self.file = cache / f"catalog-{_LAYOUT}.db"
        self.db = open_database(self.file, _TABLES)
        self.opened = identity(self.file)

    def close(self) -> None:
        self.db.close()

    def _rows(self, sql: str, *args: object) -> list[Any]:
        return self.db.execute(sql, [clean(arg) if isinstance(arg, str) else arg for arg in args]).fetchall()

    def _column(self, sql: str, *args: object) -> list[Any]:
        return [row[0] for row in self._rows(sql, *args)]

    def state(self, name: str) -> str:
        return "".join(self._column("SELECT value FROM state WHERE name = ?", name))

    @property
    def generation(self) -> str:
        """Differs whenever any content does."""
        return f"{self.state('epoch')} {self._column('SELECT max(number) FROM changes')[0] or 0}"

    def changed_since(self, generation: str) -> list[str] | None:
        """The files that changed, and the sources whose pages did. None if the catalogue has been rebuilt since."""
        epoch, _, number = generation.partition(" ")
        if epoch != self.state("epoch"):
            return None
        return self._column("SELECT path FROM changes WHERE number > ?", int(number))

    def files(self) -> list[str]:
        return self._column("SELECT path FROM files")

    def has_file_in_any_case(self, path: str) -> bool:
        return bool(self._rows("SELECT 1 FROM files WHERE path = ? COLLATE NOCASE", path))

    def raw_hashes(self) -> dict[str, str]:
        return dict(self._rows("SELECT path, hash FROM files WHERE raw"))

    def raw_files(self, paths: Sequence[str]) -> list[tuple[str, str, str | None, str | None, str | None]]:
        """Path and hash of those in raw/, with the state, date and version of the source where there is one."""
        sql = f"""SELECT files.path, hash, json_extract(json, '$.state'), json_extract(json, '$.date'), version
            FROM files
                  LEFT JOIN sources ON sources.raw = files.path WHERE files.raw AND files.path {AMONG}"""
        return self._rows(sql, json.dumps(list(paths)))

    def uncompiled(self, *, everything: bool) -> list[str]:
        """The files in raw/ that are new, changed or queued."""
        sql = """SELECT path FROM files f WHERE raw AND (?
                 OR NOT EXISTS (SELECT 1 FROM sources s WHERE s.raw = f.path AND s.version = f.hash))
                 UNION SELECT raw FROM sources JOIN edges USING (path) WHERE kind = 'state' AND name = 'waiting'
                 ORDER BY 1"""
        return self._column(sql, everything)

    def shared_raw_paths(self) -> list[str]:
        """Those at which several sources say that they lie."""
        return self._column(
            # The inner query needs only an index, and seldom finds any.
            """SELECT raw FROM sources WHERE raw IN (SELECT raw FROM sources GROUP BY raw HAVING count(*) > 1)
               GROUP BY raw HAVING count(DISTINCT id) > 1"""
        )

    def bookkeeping_files(self) -> list[str]:
        """The journals and the ledger."""
        return self._column("SELECT path FROM files WHERE NOT raw AND path NOT IN (SELECT path FROM pages)")

    def pages(self, paths: Iterable[str] | None = None) -> list[PageRow]:
        """All of them, or those at the paths."""
        where, args = ("", []) if paths is None else (f"WHERE path {AMONG}", [json.dumps(list(paths))])
        return [PageRow._make(row) for row in self._rows(f"SELECT * FROM pages {where} ORDER BY path", *args)]

    def page(self, path: str) -> PageRow | None:
        return next(iter(self.pages([path])), None)

    def page_types(self) -> list[str]:
        """A page with no type is a note."""
        return self._column(f"SELECT DISTINCT {_TYPE} FROM pages")

    def richest_pages(self, kind: str) -> list[tuple[int, int, str]]:
        """The sources, claims and path of each page of a type, those with most sources first."""
        return self._rows(f"SELECT sources, claims, path FROM pages WHERE {_TYPE} = ? ORDER BY 1 DESC, 2 DESC, 3", kind)

    def pages_named_with(self, starts: Sequence[str], limit: int) -> list[str]:
        """Those with a title or an alias in which a word begins with each of the starts. The shortest name first."""
        where = " AND ".join(["instr(' ' || key, ' ' || ?)"] * len(starts))
        sql = f"SELECT path FROM names WHERE {where} AND parked = '' GROUP BY path ORDER BY min(length(key)), path"
        return self._column(f"{sql} LIMIT ?", *starts, limit) if starts else []

    def pages_ending_in(self, ending: str) -> list[str]:
        return self._column("SELECT path FROM pages WHERE substr(path, -length(?1)) = ?1", ending)

    def pages_of_type(self, kind: str, limit: int = -1) -> list[str]:
        """Ours, the last by name first."""
        return self._column("SELECT path FROM pages WHERE type = ? AND managed ORDER BY path DESC LIMIT ?", kind, limit)

    def lately_fed(self, leaving_out: Sequence[str], limit: int) -> list[str]:
        """The pages that the latest sources fed, except those of some types."""
        sql = f"""SELECT edges.path FROM sources JOIN edges ON kind = 'cites' AND name = id
                  JOIN pages ON pages.path = edges.path WHERE type NOT {AMONG}
                  GROUP BY 1 ORDER BY max(recorded) DESC LIMIT ?"""
        return self._column(sql, json.dumps(leaving_out), limit)

    def problems(self) -> list[Finding]:
        rows = self._rows("SELECT path, line, problem FROM problems")
        return [Finding(path, line, "unreadable", problem) for path, line, problem in rows]

    def paths(self, kind: str, name: str) -> list[str]:
        return self._column("SELECT path FROM edges WHERE kind = ? AND name = ?", kind, name)

    def edges(self, kind: str) -> list[tuple[str, str]]:
        """Name and path."""
        return self._rows("SELECT name, path FROM edges WHERE kind = ?", kind)

    def names(self, by: str, value: str) -> list[NameRow]:
        """By "key", "core" or the "start" of the key; or with "unparked" and "", the names of all pages."""
        sql = "SELECT key, parked, path, title, managed, type FROM names JOIN pages USING (path)"
        return [NameRow._make(row) for row in self._rows(f"{sql} WHERE {_NAME_FILTERS[by]} ORDER BY path", value)]

    def longest_name(self, first_word: str) -> int:
        """The most words in the name of a page that starts with this one."""
        words = "length(key) - length(replace(key, ' ', '')) + 1"
        return self._column(f"SELECT max({words}) FROM names WHERE {_STARTS_WITH} AND parked = ''", first_word)[0] or 0

    def parking_pages(self) -> list[str]:
        return self._column("SELECT DISTINCT path FROM names WHERE parked != ''")

    def parked_beside_a_page(self) -> list[tuple[str, str, str]]:
        """Each subject whose claims wait although it has a page now, with where they wait and that page."""
        sql = """SELECT a.parked, a.path, min(b.path) FROM names a JOIN names b USING (key)
                 JOIN pages p ON p.path = b.path WHERE a.parked != '' AND b.parked = '' AND p.managed GROUP BY 1, 2"""
        return self._rows(sql)

    def mentioned_without_a_page(self, fewest: int) -> list[tuple[str, int, str]]:
        """The key of each such name, how many pages mention it, and one of them; the most mentioned first."""
        sql = """SELECT name, count(*), min(path) FROM edges WHERE kind = 'mentions' AND name NOT IN
                 (SELECT key FROM names WHERE parked = '' UNION SELECT core FROM names WHERE parked = '')
                 GROUP BY name HAVING count(*) >= ? ORDER BY 2 DESC, 1"""
        return self._rows(sql, fewest)

    def sources(self, column: str = "", value: str = "") -> list[Source]:
        """All of them, or those with a given id, raw path, version or origin."""
        where, args = (f"WHERE {column} = ?", [value]) if column else ("", [])
        return list(map(_source, self._column(f"SELECT json FROM sources {where} ORDER BY recorded, id", *args)))

    def sources_below(self, folder: str) -> list[Source]:
        sql = "SELECT json FROM sources WHERE raw > ?1 AND raw < ?1 || char(1114111) ORDER BY recorded"
        return list(map(_source, self._column(sql, folder)))

    def latest_sources(self, count: int) -> list[Source]:
        return list(map(_source, self._column("SELECT json FROM sources ORDER BY recorded DESC LIMIT ?", count)))

    def source_count(self) -> int:
        return int(self._column("SELECT count(*) FROM sources")[0])

    def source_ids(self, kind: str, name: str) -> list[str]:
        return self._column("SELECT id FROM edges JOIN sources USING (path) WHERE kind = ? AND name = ?", kind, name)

    def last_recorded(self, first: str, last: str) -> str:
        return self._column("SELECT max(recorded) FROM sources WHERE recorded BETWEEN ? AND ?", first, last)[0] or ""

    def evidence(self, page: str) -> list[str]:
        """As JSON, in the order in which it came."""
        return self._column("SELECT json FROM evidence WHERE page = ? ORDER BY recorded, path, rowid", page)

    def page_of_evidence(self, key: str) -> str:
        return "".join(self._column("SELECT page FROM evidence WHERE key = ? LIMIT 1", key))

    def doubts(self, page: str) -> list[tuple[str, str]]:
        """The key of each piece of the page's evidence that a doubt links to another, with that other as JSON."""
        sql = """SELECT own.key, other.json FROM evidence own JOIN doubts ON doubts.key = own.key
                 JOIN evidence other ON other.key = doubts.other WHERE own.page = ?"""
        return self._rows(sql, page)

    def moves(self, page: str) -> list[tuple[str, str, str]]:
        """Origin, target and mark of each line that a person has moved from or to it. A whole page has no mark."""
        return self._rows("SELECT * FROM moves WHERE ?1 IN (origin, target) ORDER BY 1, 2, 3", page)

    def counts(self, *, unsettled: bool) -> list[tuple[str, str | None]]:
        """None for a page that has not been counted."""
        wanted = """AND (json IS NULL OR instr(json, 'disputed') OR NOT instr(json, '"unsure": 0'))""" * unsettled
        return self._rows(
            f"SELECT path, json FROM pages LEFT JOIN counts USING (path) WHERE managed AND claims {wanted}"
        )

    def keep_counts(self, counts: list[tuple[str, str]], generation: str) -> None:
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            if self.generation == generation:  # or another process has seen a change meanwhile
                db.executemany("REPLACE INTO counts VALUES (?, ?)", counts)


def _source(text: str) -> Source:
    return Source(**with_tuples(json.loads(text)))
