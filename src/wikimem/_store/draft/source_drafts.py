"""The sources as a draft has them: those that it has changed, laid over the wiki's."""

from wikimem._core.succession import Succession, succession
from wikimem._core.text.dates import end_of
from wikimem._core.values import Source
from wikimem._store.cataloguing import source_edges
from wikimem._store.sources import lapse_of
from wikimem._store.vault import Vault


class SourceDrafts:
    def __init__(self, vault: Vault, as_of: str = "") -> None:
        self._last = end_of(as_of) or "9"
        self._stored, self._schema = vault.sources, vault.schema
        self.changed: dict[str, Source] = {}
        self._edges: dict[tuple[str, str], set[str]] = {}
        self._successions: dict[str, Succession] = {}

    def get(self, id: str) -> Source:
        return self.changed.get(id) or self._stored.get(id)

    def all(self, column: str, value: str) -> list[Source]:
        """By raw path, version or origin."""
        stored = [source for source in self._stored.all(column, value) if source.id not in self.changed]
        return stored + [s for s in self.changed.values() if getattr(s, "path" if column == "raw" else column) == value]

    def put(self, source: Source) -> None:
        self.changed[source.id] = source
        self._successions.clear()
        for edge in source_edges(source):
            self._edges.setdefault(edge, set()).add(source.id)

    def having(self, kind: str, name: str) -> list[Source]:
        added = [self.changed[id] for id in sorted(self._edges.get((kind, name), ()))]
        return added + [s for s in self._stored.having(kind, name) if s.id not in self.changed]

    def succession(self, source: Source) -> Succession:
        if source.id not in self._successions:
            found = succession(source, self.having)
            successors = tuple(pair for pair in found.successors if pair[0].date <= self._last)
            self._successions[source.id] = Succession(successors, found.predecessors)
        return self._successions[source.id]

    def lapsed(self, id: str) -> str:
        return lapse_of(source := self.get(id), self.succession(source), self._schema)
