"""What every view needs to look up, and the templates that it fills."""

import re
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from wikimem._core.errors import InvalidFile, NotFound
from wikimem._core.gravity import Graph
from wikimem._core.results import Citation
from wikimem._core.values import Source
from wikimem._jobs.site import excerpts
from wikimem._jobs.site.standing import Fact, Standing, standing
from wikimem._jobs.site.urls import Urls, Visit
from wikimem._search.searcher import Searcher
from wikimem._sources import decode_source, is_plain
from wikimem._store import history
from wikimem._store.graph import Wikilinks, link_graph
from wikimem._store.vault import Vault

T = TypeVar("T")
_PAGES_KEPT, _TEXTS_KEPT = 200, 100
_PATH, _ID = re.compile(r"\S+\.md\b"), re.compile(r"\b(claim|dispute|unsure|merge) \w{8} on\b")
_IDS_IN_WORDS = {"claim": "a fact", "dispute": "a disputed fact", "unsure": "a possible change", "merge": "a merge"}


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def whole_graph(vaults: list[Vault]) -> Graph:
    return Graph({page: set(to) for vault in vaults for page, to in link_graph(vault).links.items()})


class Site:
    """It stands for one state of the wiki, and keeps what it has worked out about that state.

    Nothing here reads the whole wiki unless a view asks for it, so that a page opens as fast in a large one.
    """

    def __init__(self, searcher: Searcher, graph: Callable[[], Graph] | None = None) -> None:
        """`graph` may give one that is a moment old."""
        self.searcher, self.vaults, self.vault = searcher, searcher.vaults, searcher.vaults[0]
        self.graph = graph or cache(lambda: whole_graph(self.vaults))
        self.standing = lru_cache(_PAGES_KEPT)(self._standing)
        self.lines = lru_cache(_TEXTS_KEPT)(self._lines)
        self.title, self.text_file = cache(self._title), cache(self._text_file)
        self._kept: dict[object, object] = {}

    def kept(self, key: object, work: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = work()
        return cast("T", self._kept[key])

    def vault_of(self, path: str) -> Vault:
        return next((v for v in self.vaults if v.layout.scope == v.layout.scope_of(path)), self.vault)

    def _title(self, path: str) -> str:
        """Empty if there is no such page."""
        row = self.vault_of(path).catalog.page(path)
        return row.title if row else ""

    @cached_property
    def wikilinks(self) -> Wikilinks:
        return Wikilinks(self.vaults[-1], (row.path for vault in self.vaults for row in vault.catalog.pages()))

    def page_at(self, path: str) -> str:
        """The page that is at a path, or that has been moved or renamed from there, or ""."""
        if found := next(filter(self.title, (path, f"{path}.md")), ""):
            return found
        vault = self.vault_of(path)
        if not vault.layout.is_page(path):
            return ""
        moved = (target for origin, target, mark in vault.catalog.moves(path) if origin == path and not mark)
        named = (row.path for row in vault.catalog.names("key", vault.schema.key(Path(path).stem)) if not row.parked)
        return next(moved, "") or next(named, "")

    def _standing(self, path: str, as_of: str) -> Standing:
        return standing(self.vault_of(path), path, as_of)

    def fact(self, id: str, as_of: str = "") -> Fact | None:
        """A correction that has yet to be taken in is only on its edited page."""
        for vault in self.vaults:
            for path in filter(self.title, (*vault.catalog.paths("claim", id), *vault.pages.edited())):
                try:
                    if found := self.standing(path, as_of).facts.get(id):
                        return found
                except InvalidFile:
                    continue
        return None

    def _text_file(self, path: str) -> str:
        """The file that has a source's text, or "". These are the only files that are ever shown besides pages."""
        vault = self.vault_of(path)
        if path == vault.layout.decisions:
            return path if vault.holds(path) else ""
        kept = re.search(r"/\.text/([^/]+)/", path)
        owners = [*vault.sources.all("raw", path), *vault.sources.having("holds", path)]
        owners += vault.sources.all("id", kept[1]) if kept else []
        texts = (
            source.text_of(version)
            for source in owners
            for version in (source.version, *source.earlier)
            if source.state != "retracted" and path in (source.path_of(version), source.text_of(version))
        )
        is_inside = (text for text in texts if vault.layout.is_source(text) and ".." not in f"{path}/{text}".split("/"))
        return next(filter(vault.holds, is_inside), "")

    def _lines(self, path: str) -> list[str]:
        file = self.text_file(path)
        is_text = file and (is_plain(file) or "." not in file.rpartition("/")[2])
        text = decode_source(self.vault_of(file).read(file) or b"", file) if is_text else ""
        return text.rstrip("\n").split("\n")

    def place(self, urls: Urls, citation: Citation) -> tuple[str, str]:
        """The address of a quote, or "", and its name. Its line is where the words stand now."""
        path = citation.text_file or citation.source
        is_shown = self.text_file(path)
        line = ((is_shown and excerpts.located(self.lines(path), citation)) or citation).start_line
        sources = self.vault_of(path).sources.all("raw", citation.source)
        name = sources[0].title if sources else self.title(path) or citation.source
        address = urls(f"source/{path}", f"L{line}") if is_shown else urls(f"page/{path}") if self.title(path) else ""
        return address, f"{name}, page {citation.page}" if citation.page else f"{name}, line {line}"

    def document(self, source: Source) -> str:
        """The view of a record's own page, or else of the source."""
        vault = self.vault_of(source.path)
        homes = vault.catalog.names("key", vault.schema.key(source.record)) if source.record else []
        return next((f"page/{home.path}" for home in homes if not home.parked), f"source/{source.path}")

    def entry(self, revision: str) -> history.Entry:
        entries = history.entries(self.vault, "-1", revision) if re.fullmatch("[0-9a-f]{40,64}", revision) else []
        for entry in (entry for entry in entries if entry.commit.commit == revision):
            return entry
        raise NotFound("This wiki has no such change.", hint="Pick one from the recent changes.")

    def in_words(self, summary: str) -> str:
        """A commit's subject, with titles for paths and without ids."""

        def named(path: re.Match[str]) -> str:
            sources = self.vault.sources.all("raw", path[0])
            return f"“{sources[0].title}”" if sources else self.title(path[0]) or path[0]

        return _PATH.sub(named, _ID.sub(lambda id: f"{_IDS_IN_WORDS[id[1]]} on", summary))

    def fragment(self, template: str, visit: Visit, **values: Any) -> str:
        shared = {"site": self, "visit": visit, "url": visit.url, "view": template}
        return _templates().get_template(f"{template}.html").render(shared | values)

    def render(self, template: str, visit: Visit, title: str, **values: Any) -> str:
        try:
            done = self.entry(visit.done).commit
        except NotFound:
            done = None
        return self.fragment(template, visit, title=title, done=done, **values)


def bare_page(template: str, visit: Visit, title: str, **values: Any) -> str:
    """One that shows nothing of the wiki."""
    shared = {"site": None, "visit": visit, "url": visit.url, "view": template, "title": title, "done": None}
    return _templates().get_template(f"{template}.html").render(shared | values)
