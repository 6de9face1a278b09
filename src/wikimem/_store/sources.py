"""The sources that a wiki has."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from wikimem._core.errors import InvalidFile
from wikimem._core.rules import is_proposal
from wikimem._core.schema import Schema
from wikimem._core.succession import Succession, succession
from wikimem._core.values import PERSON, Source
from wikimem._store.catalog import Catalog
from wikimem._store.format1.footnotes import cited_sources
from wikimem._store.pages.ledger import read_ledger
from wikimem._store.pages.page import decode
from wikimem._store.settings import Settings


class Sources:
    """It stands for one state of the files, and keeps what it has looked up."""

    def __init__(self, catalog: Catalog, settings: Settings, read: Callable[[str], bytes | None]) -> None:
        self._catalog, self._layout, self._schema, self._read = catalog, settings.layout, settings.schema, read
        self._ids = cache(catalog.source_ids)
        self._known: dict[str, Source | None] = {}
        self._at: dict[str, Source | None] = {}
        self._successions: dict[str, Succession] = {}

    def known(self, id: str) -> Source | None:
        if id not in self._known:
            self._known[id] = next(iter(self.all("id", id)), None)
        return self._known[id]

    def at(self, path: str) -> Source | None:
        """The one whose file has this path."""
        if path not in self._at:
            self._at[path] = next(iter(self.all("raw", path)), None)
        return self._at[path]

    def get(self, id: str) -> Source:
        """A source whose page is gone still gets a stand-in, so that its claims can be read."""
        if id == PERSON:
            return Source(PERSON, self._layout.decisions, "Corrections")
        return self.known(id) or self._stand_in(id)

    def _stand_in(self, id: str) -> Source:
        path = self._layout.ledger_of(id)
        with suppress(InvalidFile):
            if found := read_ledger(path, decode(self._read(path) or b"")).source:
                return found
        for path in self._catalog.paths("cites", id):
            if found := cited_sources(path, decode(self._read(path) or b"")).get(id):
                return found
        return Source(id, self._layout.raw + id, id)

    def all(self, column: str = "", value: str = "") -> list[Source]:
        """All of them, or those with a given id, raw path, version or origin."""
        return self._catalog.sources(column, value)

    def having(self, kind: str, name: str) -> list[Source]:
        return [self.get(id) for id in self._ids(kind, name)]

    def succession(self, source: Source) -> Succession:
        if source.id not in self._successions:
            self._successions[source.id] = succession(source, self.having)
        return self._successions[source.id]

    def lapsed(self, id: str, known: str = "") -> str:
        return lapse_of(source := self.get(id), self.succession(source), self._schema, known)


def lapse_of(source: Source, related: Succession, schema: Schema, known: str = "") -> str:
    """The day on which another document superseded the source, or "". What format 1 left current stays so."""
    newer = (s for s in related.replaced_by if (s.reading or source.reading) and not is_proposal(s, schema))
    return min((successor.date for successor in newer if successor.recorded <= (known or "9")), default="")
