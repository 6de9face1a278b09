"""One wiki, or one scope of it, on disk: it keeps its parts in step with the files, and commits change sets."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from wikimem._core.config import Config
from wikimem._core.errors import StalePlan
from wikimem._core.layout import Layout, is_scope
from wikimem._core.results import Change
from wikimem._core.schema import Schema
from wikimem._core.text.dates import just_after
from wikimem._core.values import ChangeSet, Decision, digest
from wikimem._store import files
from wikimem._store.catalog import Catalog
from wikimem._store.cataloguing import Cataloguer
from wikimem._store.database import identity
from wikimem._store.git import Git
from wikimem._store.loading import PageLoader
from wikimem._store.memo import Memo
from wikimem._store.pages.journals import read_decisions
from wikimem._store.pages.page import decode
from wikimem._store.scanner import Scanner
from wikimem._store.settings import read_settings
from wikimem._store.shelf import Language, Pages
from wikimem._store.sources import Sources
from wikimem._store.usage import UsageLog
from wikimem._store.writer import Writer

_REPLANS = 20


def _cache_elsewhere(root: Path) -> Path:
    """For a wiki that is read-only. It lasts for one process if the user has no cache folder either."""
    from wikimem._models.cache import user_cache

    try:
        (folder := user_cache() / "wikis" / digest(str(root))).mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp(prefix="wikimem-")), ignore_errors=True)
    return folder


class Vault:
    """Call `refresh` before a command. `catalog`, `pages` and `sources` then reflect the files."""

    catalog: Catalog
    pages: Pages
    sources: Sources

    def __init__(
        self, root: Path, clock: Callable[[], str], language: Language, scope: str = "", agent: str = ""
    ) -> None:
        self.root, self.clock, self.language, self.agent = root, clock, language, agent
        self.is_writable = all(os.access(path, os.W_OK) for path in (root, root / ".wikimem") if path.exists())
        self.shared_cache = root / ".wikimem" if self.is_writable else _cache_elsewhere(root)
        self.cache = self.shared_cache / "scopes" / scope if scope else self.shared_cache
        self.settings = read_settings(root, scope, language.vocabulary, self.shared_cache)
        self.git, self.memo, self.generation = Git(root), Memo(), ""
        self.writer = Writer(self.git, self.layout, agent)
        # Runs under the lock before a change set is committed. It returns whether it has committed something itself.
        self.before_commit: Callable[[ChangeSet], bool] = lambda _: False
        self._scanner: Scanner | None = None
        self._usage: UsageLog | None = None

    @property
    def config(self) -> Config:
        return self.settings.config

    @property
    def schema(self) -> Schema:
        return self.settings.schema

    @property
    def layout(self) -> Layout:
        return self.settings.layout

    def refresh(self, *, locked: bool = False, again: bool = False) -> None:
        """`again` says that more refreshes will follow, which makes it worth having the kernel watch the files."""
        if not locked:
            self.writer.recover()
        settings = read_settings(
            self.root, self.layout.scope, self.language.vocabulary, self.shared_cache, self.settings
        )
        if settings is not self.settings:
            self.close()
            self.settings, self.writer.layout, self.memo = settings, settings.layout, Memo()
        is_new = self._scanner is None or identity(self.catalog.file) != self.catalog.opened
        scanner = self._open() if is_new or not self._scanner else self._scanner
        loader = PageLoader(self.root, self.layout, self.catalog, self.memo)
        Cataloguer(self.root, settings, self.catalog, loader, self.clock()[:10]).refresh(
            scanner, watch=again or bool(self.generation)
        )
        if self.catalog.generation != self.generation or is_new or not hasattr(self, "pages"):
            self._take_catalog()

    def follow(self) -> bool:
        """Takes the catalogue as another has left it, without a look at the files. Returns False if it cannot."""
        if not self._scanner or not self.generation or identity(self.catalog.file) != self.catalog.opened:
            return False
        if self.catalog.generation != self.generation:
            self._take_catalog()
        return True

    def _take_catalog(self) -> None:
        loader = PageLoader(self.root, self.layout, self.catalog, self.memo)
        self.generation, self.sources = self.catalog.generation, Sources(self.catalog, self.settings, self.read)
        self.pages = Pages(self.root, self.settings, self.catalog, loader, self.sources, self.language, self.clock)
        self.__dict__.pop("decisions", None)

    def _open(self) -> Scanner:
        self.close()
        scanner = Scanner(self.root, self.layout, files.ignoring(self.settings.ignore))
        self.catalog, self._scanner = Catalog(self.cache), scanner
        if not (self.shared_cache / ".gitignore").exists():
            files.write(self.shared_cache / ".gitignore", b"*\n")
        return scanner

    def close(self) -> None:
        if self._scanner:
            self._scanner.close()
            self.catalog.close()
        if self._usage:
            self._usage.close()
        self._scanner = self._usage = None

    def scopes(self) -> list[str]:
        tops = (self.root / "raw" / "scopes", self.root / self.layout.folder / "scopes")
        found = {path.relative_to(top).as_posix() for top in tops for path in top.glob("*/*") if path.is_dir()}
        return sorted(filter(is_scope, found))

    def in_scope(self, scope: str) -> "Vault":
        return Vault(self.root, self.clock, self.language, scope, self.agent)

    @property
    def usage(self) -> UsageLog:
        self._usage = self._usage or UsageLog(self.cache)
        return self._usage

    @cached_property
    def decisions(self) -> list[Decision]:
        return read_decisions(decode(self.read(self.layout.decisions) or b""))

    def now(self) -> str:
        """The clock, nudged past whatever was recorded in the same second, so that records keep their order."""
        now = self.clock()
        second = now[:19] + "~"
        latest = max(
            [self.catalog.last_recorded(now, second), *(d.at for d in self.decisions[-50:] if now <= d.at <= second)]
        )
        return just_after(latest) if latest else now

    def read(self, path: str) -> bytes | None:
        return files.read(self.root / path)

    def holds(self, path: str) -> bool:
        """Whether it is a file of the wiki. A path that a page gives, or a link, might lead outside."""
        file = (self.root / path).resolve()
        return file.is_relative_to(self.root) and file.is_file()

    def is_taken(self, path: str) -> bool:
        """In any case of letters, since macOS and Windows would take them for one file."""
        return self.catalog.has_file_in_any_case(path) or os.path.lexists(self.root / path)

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
                    changes = plan()
                    if changes.writes and self.before_commit(changes):
                        self.refresh(locked=True)
                        changes = plan()
                    commit = self.writer.commit(changes, self.clock()) if changes.writes else None
                    break
                except StalePlan:
                    if not tries_left:
                        raise
        return Change(changes.summary, self._pages(changes), commit)

    def _pages(self, changes: ChangeSet) -> list[str]:
        return sorted(filter(self.layout.is_page, changes.writes))
