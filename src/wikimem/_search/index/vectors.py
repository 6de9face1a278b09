"""Vectors by the hash of their text, so that only changed text is embedded again."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wikimem._search.embedding import Embedder, unit_length
from wikimem._search.index import approximate
from wikimem._search.index.approximate import Approximate, as_matrix
from wikimem._search.index.store import Store
from wikimem._store.database import AMONG

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Each step is saved, so that a stopped run resumes.
_STEP = 128
_MISSING = """SELECT vector, meaning FROM units WHERE vector != 0
    AND NOT EXISTS (SELECT 1 FROM vectors WHERE hash = vector) GROUP BY vector"""


def embed_missing(store: Store, embedder: Embedder, progress: Callable[[int, int], None]) -> None:
    db, model, version = store.db, embedder.identity, store.version
    if store.state("embedded") == model + version:
        return
    if store.state("model") != model:
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("DELETE FROM vectors")
            approximate.discard(store)
            db.execute("REPLACE INTO state VALUES ('model', ?)", (model,))
    # Texts of one length make batches with no padding.
    rows = sorted(db.execute(_MISSING), key=lambda row: len(row[1]))
    for start in range(0, len(rows), _STEP):
        progress(start, len(rows))
        step = rows[start : start + _STEP]
        vectors = embedder.passages([text for _, text in step])
        with db:
            db.execute("BEGIN IMMEDIATE")
            pairs = [(row[0], vector.tobytes()) for row, vector in zip(step, vectors, strict=True)]
            db.executemany("REPLACE INTO vectors VALUES (?, ?)", pairs)
    db.execute("DELETE FROM vectors WHERE hash NOT IN (SELECT vector FROM units WHERE vector != 0)")
    approximate.extend(store, progress)
    db.execute("REPLACE INTO state VALUES ('embedded', ?)", (model + version,))


class _Exact:
    """All vectors in memory, by the ids of their units."""

    def __init__(self) -> None:
        self._ids, self._matrix = np.zeros(0, np.int64), as_matrix([])
        self._query: NDArray[np.float32] | None = None
        self._found = np.zeros(0, np.float32)

    def load(self, store: Store) -> None:
        """Reads only the vectors that it does not hold yet."""
        db = store.db
        ids = np.array([row[0] for row in db.execute("SELECT id FROM units WHERE vector != 0")], np.int64)
        kept, new = np.isin(self._ids, ids, assume_unique=True), np.setdiff1d(ids, self._ids, assume_unique=True)
        sql = f"SELECT units.id, data FROM units JOIN vectors ON vector = hash WHERE units.id {AMONG}"
        rows = db.execute(sql, (json.dumps(new.tolist()),)).fetchall()
        matrices = [part for part in (self._matrix[kept], as_matrix([row[1] for row in rows])) if len(part)]
        ids = np.concatenate([self._ids[kept], np.array([row[0] for row in rows], np.int64)])
        order = np.argsort(ids)
        self._ids, self._matrix = ids[order], np.concatenate(matrices)[order] if matrices else as_matrix([])
        self._query = None

    def _with_each(self, query: "NDArray[np.float32]") -> "NDArray[np.float32]":
        if query is not self._query:
            # einsum stays on one thread, where BLAS would start a pool that competes with the embedding model's.
            self._query, self._found = query, np.einsum("ij,j->i", self._matrix, query)
        return self._found

    def nearest(self, query: "NDArray[np.float32]", limit: int) -> list[int]:
        ids = self._ids
        return list(
            (ids[np.argpartition(-self._with_each(query), limit)[:limit]] if len(ids) > limit else ids).tolist()
        )

    def cosines(self, query: "NDArray[np.float32]", units: Iterable[int]) -> dict[int, float]:
        ids, at = self._rows(units)
        return dict(zip(ids, self._with_each(query)[at].tolist(), strict=True)) if ids else {}

    def vectors(self, units: Iterable[int]) -> dict[int, "NDArray[np.float32]"]:
        ids, at = self._rows(units)
        return dict(zip(ids, self._matrix[at], strict=True))

    def _rows(self, units: Iterable[int]) -> tuple[list[int], "NDArray[np.intp]"]:
        """Those of the units that have a vector, and its row."""
        wanted = np.fromiter(units if len(self._ids) else (), np.int64)
        at = np.minimum(np.searchsorted(self._ids, wanted), len(self._ids) - 1)
        there = self._ids[at] == wanted
        return wanted[there].tolist(), at[there]


class Vectors:
    """One store's, searched exactly or, if it has an approximate index, through that."""

    def __init__(self, store: Store) -> None:
        self._store, self._loaded = store, ("", "")
        self.index: _Exact | Approximate = _Exact()

    def load(self, model: str) -> None:
        store, index = self._store, self.index
        if self._loaded == (wanted := (model, store.state("embedded"))):
            return
        if name := store.state("graph"):
            index = index if isinstance(index, Approximate) and index.name == name else Approximate(store, name)
            if index.index is not None:
                index.load_loose()
                self.index, self._loaded = index, wanted
                return
            approximate.discard(store)
        exact = index if isinstance(index, _Exact) and self._loaded[0] == model else _Exact()
        exact.load(store)
        self.index, self._loaded = exact, wanted


class Similarities:
    """The cosines of one query with the units."""

    def __init__(self, every: Sequence[Vectors], query: "NDArray[np.float32]") -> None:
        self._indexes, self._query = [vectors.index for vectors in every], query

    def best(self, limit: int) -> list[int]:
        return [id for index in self._indexes for id in index.nearest(self._query, limit)]

    def of(self, units: Iterable[int]) -> dict[int, float]:
        wanted = list(units)
        return {id: cosine for index in self._indexes for id, cosine in index.cosines(self._query, wanted).items()}

    def in_context(self, around: Mapping[int, Sequence[int]], leading: int) -> dict[int, tuple[float, float]]:
        """Two cosines for each unit that has a vector. `around` gives the best first, each with its surroundings.

        One is of those surroundings with the query. The other is of the unit with what sets the `leading` ones apart.
        """
        wanted = list({id for ids in around.values() for id in ids})
        vectors = {id: vector for index in self._indexes for id, vector in index.vectors(wanted).items()}
        if not (ids := [id for id in around if id in vectors]):
            return {}
        own = np.array([vectors[id] for id in ids])
        joined = np.array([sum(vectors[other] for other in around[id] if other in vectors) for id in ids])
        apart = own[:leading].mean(axis=0) - own.mean(axis=0)
        near = np.einsum("ij,j->i", unit_length(joined), self._query)
        alike = np.einsum("ij,j->i", own, unit_length([apart])[0])
        return dict(zip(ids, zip(near.tolist(), alike.tolist(), strict=True), strict=True))
