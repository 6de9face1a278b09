"""All that one search can see: the shared part of the wiki, and a scope if there is one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from wikimem._core.results import Progress
from wikimem._search.index.keywords import rarity
from wikimem._search.index.store import Brief, Entry, Store, Text, Unit
from wikimem._store.database import identity
from wikimem._store.vault import Vault

if TYPE_CHECKING:
    from wikimem._search.index.vectors import Vectors

Report = Callable[[Progress], None]
_ENDING = 4


class Shelf:
    """One vault with its index."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.vectors: Vectors | None = None
        self._store: Store | None = None

    @property
    def store(self) -> Store:
        assert self._store, "update comes first"
        return self._store

    def close(self) -> None:
        if self._store:
            self._store.db.close()
        self._store = self.vectors = None

    def update(self, progress: Report, *, follows: bool = False) -> None:
        if self._store is None or identity(self._store.file) != self._store.opened:
            self.close()
            self._store = Store(self.vault.cache)
        elif follows:
            self._store.follow()
            return
        report = partial(Progress, "indexing")
        self._store.update(self.vault.generation, self._signatures, self._entries, lambda *n: progress(report(*n)))

    # The readers are imported only when a file has changed.
    def _signatures(self, since: str) -> dict[str, str | None]:
        from wikimem._search.entries import signatures

        return signatures(self.vault, since, self.store.paths)

    def _entries(self, path: str) -> list[Entry]:
        from wikimem._search.entries import entries

        return list(entries(self.vault, path))


class Corpus:
    """It lasts for one search. Each scope has an index of its own, so that none can leak into another's results."""

    def __init__(self, shelves: list[Shelf]) -> None:
        self.shelves = shelves
        self._counts: dict[tuple[str, str], list[tuple[int, int]]] = {}
        self._units: dict[int, Unit] = {}

    def shelf_of(self, path: str) -> Shelf:
        return next((s for s in self.shelves if s.vault.layout.scope == s.vault.layout.scope_of(path)), self.shelves[0])

    def _counted(self, index: str, term: str) -> list[tuple[int, int]]:
        if (index, term) not in self._counts:
            self._counts[index, term] = [getattr(shelf.store, index).counts(term) for shelf in self.shelves]
        return self._counts[index, term]

    def rarity(self, term: str) -> float:
        counts = self._counted("passages", term)
        return rarity(sum(having for having, _ in counts), sum(total for _, total in counts))

    def completion(self, begun: str) -> str:
        """The term that an unfinished one most likely becomes. One that the index has is taken as finished."""
        indexes = [index for shelf in self.shelves for index in (shelf.store.passages, shelf.store.claims)]
        if any(index.counts(begun)[0] for index in indexes):
            return begun
        # Terms are stems, so what has been typed may already be longer than its term.
        for length in range(len(begun), max(len(begun) - _ENDING, 1), -1):
            found = [pair for index in indexes for pair in index.completions(begun[:length])]
            if fitting := [(count, term) for term, count in found if length in (len(begun), len(term))]:
                return max(fitting)[1]
        return begun

    def matching(
        self, index: str, weights: Mapping[str, float], phrases: Mapping[tuple[str, ...], float], depth: int
    ) -> dict[int, float]:
        """BM25 over "passages" or "claims". Every term counts by its rarity among all passages, so scores compare."""
        found: dict[int, float] = {}
        for n, shelf in enumerate(self.shelves):
            own = {t: weight * self.rarity(t) / rarity(*self._counted(index, t)[n]) for t, weight in weights.items()}
            found |= getattr(shelf.store, index).search(own, phrases, depth)
        return found

    def naming(self, names: Sequence[tuple[str, ...]], weights: Mapping[str, float], depth: int) -> dict[int, float]:
        """The passages and claims that have one of the names, scored by the best of those and by the terms."""
        found: dict[int, float] = {}
        for shelf in self.shelves if names else ():
            found |= shelf.store.passages.naming(names, weights, depth)
            found |= shelf.store.claims.naming(names, weights, depth // 4)
        return found

    def briefs(self, ids: Iterable[int]) -> dict[int, Brief]:
        wanted = list(ids)
        return {id: brief for shelf in self.shelves for id, brief in shelf.store.briefs(wanted).items()}

    def texts(self, ids: Iterable[int]) -> dict[int, Text]:
        wanted = list(ids)
        return {id: text for shelf in self.shelves for id, text in shelf.store.texts(wanted).items()}

    def units(self, ids: Iterable[int]) -> list[Unit]:
        wanted = list(ids)
        if missing := [id for id in wanted if id not in self._units]:
            for shelf in self.shelves:
                self._units |= shelf.store.units(missing)
        return [self._units[id] for id in wanted if id in self._units]

    def claim(self, id: str) -> Unit | None:
        return next(filter(None, (shelf.store.claim(id) for shelf in self.shelves)), None)

    def speakers(self) -> list[str]:
        return [name for shelf in self.shelves for name in shelf.store.speakers()]

    @property
    def size(self) -> int:
        return sum(shelf.store.db.execute("SELECT count(*) FROM briefs").fetchone()[0] for shelf in self.shelves)
