"""One wiki's files, as they are now."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from wikimem._core import config as _config
from wikimem._core import schema as _schema
from wikimem._core.errors import NotFound, StalePlan
from wikimem._core.frontmatter import text_of
from wikimem._core.layout import Layout, is_scope
from wikimem._core.replay import Beliefs, replay
from wikimem._core.results import Change, Finding
from wikimem._core.rules import Rules
from wikimem._core.text.dates import just_after
from wikimem._core.values import PERSON, ChangeSet, Decision, Evidence, Source, content_hash, digest
from wikimem._store import files, recent
from wikimem._store.catalog import Catalog, source_from_json
from wikimem._store.database import identity
from wikimem._store.git import Git
from wikimem._store.memo import Memo
from wikimem._store.pages.edits import read_edits
from wikimem._store.pages.footnotes import cited_sources
from wikimem._store.pages.journals import is_journal, read_decisions
from wikimem._store.pages.page import Page, decode, parse_page
from wikimem._store.scanner import Scanner
from wikimem._store.usage import UsageLog
from wikimem._store.writer import Writer

_REPLANS = 20


def find_layout(root: Path, folder: str, scope: str = "") -> Layout:
    layout = Layout("" if folder == "." else f"{folder}/", scope)
    usual, other = files.read(root / layout.decisions), replace(layout, decisions_name="wikimem-decisions.md")
    a_persons = usual and not is_journal(layout.decisions, decode(usual))
    return other if a_persons or (root / other.decisions).exists() else layout


class Vault:
    """Call `refresh` before a command. Everything here then reflects the files, edits by hand included."""

    config: _config.Config
    schema: _schema.Schema

    def __init__(self, root: Path, clock: Callable[[], str], scope: str = "", agent: str = "") -> None:
        self.root, self.clock, self.agent = root, clock, agent
        self.shared_cache = root / ".wikimem"
        self.cache = self.shared_cache / "scopes" / scope if scope else self.shared_cache
        self.layout = Layout(scope=scope)
        self.git = Git(root)
        self.writer = Writer(self.git, self.layout, agent)
        self.schema_hash = self.generation = self._settings = ""
        self.before_planning: Callable[[], None] = lambda: None  # runs under the lock
        self._sources: dict[str, Source | None] = {}
        self._catalog: Catalog | None = None
        self._usage: UsageLog | None = None
        self._read_settings: tuple[bytes | None, ...] = ()
        self.load_settings()

    def load_settings(self) -> None:
        config, schema, ignore = read = tuple(map(self.read, (_config.FILE, _schema.FILE, files.IGNORE)))
        if config is None or schema is None:
            missing = _config.FILE if config is None else _schema.FILE
            raise NotFound(f"{self.root} has no {missing}.", hint="Run `wikimem init` there, or name a wiki with -C.")
        if read == self._read_settings:
            return
        self.config = _config.parse_config(config.decode(errors="replace"))
        self.schema, self.schema_hash = _schema.parse_schema(schema.decode(errors="replace")), content_hash(schema)
        self.layout = self.writer.layout = find_layout(self.root, self.config.wiki_folder, self.layout.scope)
        self.close()
        self._scanner = Scanner(self.root, self.layout, files.ignoring(ignore or b""))
        self._settings = digest(self.schema_hash, self.layout.folder, content_hash(ignore or b""))
        self._read_settings, self.memo = read, Memo()

    @property
    def catalog(self) -> Catalog:
        assert self._catalog, "refresh comes first"
        return self._catalog

    def refresh(self, *, locked: bool = False, again: bool = False) -> None:
        """`again` says that more refreshes will follow, which makes it worth having the kernel watch the files."""
        self.load_settings()
        if not locked:
            self.writer.recover()
        if self._catalog is None or identity(self._catalog.file) != self._catalog.opened:
            self.close()
            self._catalog = Catalog(self.root, self.cache, self.layout, self.parse)
            if not (self.shared_cache / ".gitignore").exists():
                files.write(self.shared_cache / ".gitignore", b"*\n")
        self._catalog.refresh(self._scanner, self.schema, self._settings, watch=again or bool(self.generation))
        if (generation := self._catalog.generation) != self.generation:
            self.generation = generation
            self._sources.clear()
            self.__dict__.pop("decisions", None)

    def scopes(self) -> list[str]:
        tops = (self.root / "raw" / "scopes", self.root / self.layout.folder / "scopes")
        found = {path.relative_to(top).as_posix() for top in tops for path in top.glob("*/*") if path.is_dir()}
        return sorted(filter(is_scope, found))

    @property
    def usage(self) -> UsageLog:
        self._usage = self._usage or UsageLog(self.cache)
        return self._usage

    def close(self) -> None:
        for database in (self._catalog, self._usage):
            if database:
                database.close()
        if self._read_settings:
            self._scanner.close()
        self._catalog = self._usage = None

    def now(self) -> str:
        """The clock, nudged past whatever was recorded in the same second, so that records keep their order."""
        now = self.clock()
        second = now[:19] + "~"
        recorded = self.catalog.column("SELECT max(recorded) FROM sources WHERE recorded BETWEEN ? AND ?", now, second)
        latest = max([recorded[0] or "", *(d.at for d in self.decisions[-50:] if now <= d.at <= second)])
        return just_after(latest) if latest else now

    def read(self, path: str) -> bytes | None:
        return files.read(self.root / path)

    def holds(self, path: str) -> bool:
        """Whether it is a file of the wiki. A path that a page gives, or a link, might lead outside."""
        file = (self.root / path).resolve()
        return file.is_relative_to(self.root) and file.is_file()

    def is_taken(self, path: str) -> bool:
        """In any case of letters, since macOS and Windows would take them for one file."""
        return bool(self.catalog.column("SELECT 1 FROM files WHERE path = ? COLLATE NOCASE", path)) or os.path.lexists(
            self.root / path
        )

    def page(self, path: str) -> Page:
        return self.parse(path, decode(self.read(path) or b""))

    def parse(self, path: str, text: str) -> Page:
        return self.memo.parsed(path, text, lambda: parse_page(path, text))

    def page_paths(self) -> list[str]:
        """Every page that can be read."""
        return self.catalog.column("SELECT path FROM pages WHERE problem = '' ORDER BY path")

    def problems(self) -> list[Finding]:
        rows = self.catalog.rows("SELECT path, line, problem FROM pages WHERE problem != ''")
        return [Finding(path, line, "unreadable", problem) for path, line, problem in rows]

    @cached_property
    def decisions(self) -> list[Decision]:
        return read_decisions(decode(self.read(self.layout.decisions) or b""))

    def known_source(self, id: str) -> Source | None:
        if id not in self._sources:
            self._sources[id] = next(iter(self.sources("id", id)), None)
        return self._sources[id]

    def source(self, id: str) -> Source:
        """A source whose page is gone still gets a stand-in, so that its claims can be read."""
        if id == PERSON:
            return Source(PERSON, self.layout.decisions, "Corrections")
        return self.known_source(id) or self._stand_in(id)

    def _stand_in(self, id: str) -> Source:
        for path in self.catalog.paths("cites", id):
            if found := cited_sources(path, decode(self.read(path) or b"")).get(id):
                return found
        return Source(id, self.layout.raw + id, id)

    def sources(self, column: str = "", value: str = "") -> list[Source]:
        """All of them, or those with a given id, raw path, version or origin."""
        where, args = (f"WHERE {column} = ?", [value]) if column else ("", [])
        return [
            source_from_json(text)
            for text in self.catalog.column(f"SELECT json FROM sources {where} ORDER BY recorded, id", *args)
        ]

    def sources_having(self, kind: str, name: str) -> list[Source]:
        sql = "SELECT id FROM edges JOIN sources USING (path) WHERE kind = ? AND name = ?"
        return [self.source(id) for id in self.catalog.column(sql, kind, name)]

    def rules(self, page: Page, source: Callable[[str], Source] | None = None) -> Rules:
        since = text_of(page.meta.get("protected_since"))[:10]
        since = since if re.fullmatch(r"\d{4}-\d\d-\d\d", since) else ""
        guarded = page.book.get("guarded", "")
        return Rules(
            self.schema,
            source or self.source,
            self.schema.type(page.type),
            since or (guarded[:10] if page.pinned else ""),
            page.pinned,
            guarded,
        )

    def evidence(self, page: Page) -> tuple[Evidence, ...]:
        """With a person's pending edits applied."""
        return read_edits(page, self.schema, self.clock()).evidence

    def beliefs(self, page: Page) -> Beliefs:
        return replay(self.evidence(page), page.title, self.rules(page))

    def find_page(self, name: str) -> str:
        """A page by its path, file name, title or alias."""
        given = name.replace("\\", "/").removeprefix(self.root.as_posix() + "/").removeprefix("./")
        for path in (given, f"{given}.md", self.layout.pages + given, f"{self.layout.pages}{given}.md"):
            if self.catalog.column("SELECT 1 FROM pages WHERE path = ?", path):
                return path
        stem = given.removesuffix(".md")
        for sql, value in (
            ("SELECT DISTINCT path FROM names WHERE key = ? AND parked = ''", self.schema.key(stem)),
            ("SELECT path FROM pages WHERE substr(path, -length(?1)) = ?1", f"/{stem}.md"),
            ("SELECT DISTINCT path FROM names WHERE core = ? AND parked = ''", self.schema.core(stem)),
            ("SELECT DISTINCT path FROM names WHERE key = ?", self.schema.key(stem)),
        ):
            found: list[str] = self.catalog.column(sql, value)
            if len(found) > 1:
                raise NotFound(f"{name!r} could be {' or '.join(found[:5])}.", hint="Give the page's path.")
            if found:
                return found[0]
        raise NotFound(f"There is no page {name!r}.", hint=f"{self.layout.index} lists the pages.")

    def apply(self, plan: Callable[[], ChangeSet], *, dry_run: bool = False) -> Change:
        """Plans and commits under the lock, so `plan` must call no model. An editor's save makes it run again."""
        if dry_run:
            self.refresh()
            changes = plan()
            return Change(changes.summary, self._pages(changes), diff=self.writer.diff(changes))
        with self.writer.locked():
            for tries_left in reversed(range(_REPLANS)):
                try:
                    self.refresh(locked=True)
                    self.before_planning()
                    changes = plan()
                    commit = self.commit(changes) if changes.writes else None
                    break
                except StalePlan:
                    if not tries_left:
                        raise
        return Change(changes.summary, self._pages(changes), commit)

    def commit(self, changes: ChangeSet) -> str:
        """Call it under the lock."""
        pages = [path for path in self._pages(changes) if not path.startswith(self.layout.sources)]
        before = [(path, self.read(path)) for path in pages]
        commit = self.writer.commit(changes, self.clock())
        recent.record(self.catalog, [*before, *((path, changes.writes[path]) for path in pages)])
        return commit

    def _pages(self, changes: ChangeSet) -> list[str]:
        return sorted(filter(self.layout.is_page, changes.writes))
