"""Vectors by the hash of their text, so that only changed text is embedded again."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wikimem._search.embedding import Embedder
from wikimem._search.index.store import Store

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
    db.execute("REPLACE INTO state VALUES ('embedded', ?)", (model + version,))


class Vectors:
    def __init__(self, store: Store) -> None:
        self._store, self._loaded = store, ("", "")
        self.ids = np.zeros(0, np.int64)
        self.matrix = np.zeros((0, 0), np.float32)

    def load(self, model: str) -> None:
        if self._loaded != (wanted := (model, self._store.state("embedded"))):
            if self._loaded[0] != model:
                self.ids, self.matrix = self.ids[:0], self.matrix[:0]
            self._load()
            self._loaded = wanted

    def _load(self) -> None:
        """Reads only the vectors that it does not hold yet."""
        db = self._store.db
        ids = np.array([row[0] for row in db.execute("SELECT id FROM units WHERE vector != 0")], np.int64)
        kept = np.isin(self.ids, ids)
        sql = """SELECT units.id, data FROM units JOIN vectors ON vector = hash
                 WHERE units.id IN (SELECT value FROM json_each(?))"""
        rows = db.execute(sql, (json.dumps(np.setdiff1d(ids, self.ids).tolist()),)).fetchall()
        matrices = [self.matrix[kept]] if kept.any() else []
        if rows:
            matrices.append(np.frombuffer(b"".join(row[1] for row in rows), np.float32).reshape(len(rows), -1))
        ids = np.concatenate([self.ids[kept], np.array([row[0] for row in rows], np.int64)])
        order = np.argsort(ids)
        self.ids, self.matrix = ids[order], np.concatenate(matrices)[order] if matrices else self.matrix[:0]


class Similarities:
    """The cosine of one query with every unit."""

    def __init__(self, every: Sequence[Vectors], query: "NDArray[np.float32]") -> None:
        # einsum stays on one thread, where BLAS would start a pool that competes with the embedding model's.
        self._parts = [(v.ids, np.einsum("ij,j->i", v.matrix, query)) for v in every if len(v.ids)]

    def best(self, limit: int) -> list[int]:
        tops = (ids[np.argpartition(-c, limit)[:limit]] if len(ids) > limit else ids for ids, c in self._parts)
        return [id for top in tops for id in top.tolist()]

    def of(self, units: Iterable[int]) -> dict[int, float]:
        wanted, found = np.fromiter(units, np.int64), dict[int, float]()
        for ids, cosines in self._parts:
            at = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
            there = ids[at] == wanted
            found.update(zip(wanted[there].tolist(), cosines[at[there]].tolist(), strict=True))
        return found
