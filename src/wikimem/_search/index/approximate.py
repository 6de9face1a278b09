"""An approximate index for a wiki with too many vectors to compare a query with each.

It is a file that is never changed, and read from disk as needed. The vectors that came after it are compared one by
one, until there are enough of them for a new file.
"""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wikimem._search.index.store import Store
from wikimem._store.database import AMONG

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]

FEWEST, _MOST_LOOSE, _STEP = 50_000, 5_000, 10_000
_EXPANSION = 200  # how many candidates a search keeps on its way
_LOOSE = "SELECT hash, data FROM loose JOIN vectors USING (hash)"


def as_matrix(blobs: list[bytes]) -> "Floats":
    return np.frombuffer(b"".join(blobs), np.float32).reshape(len(blobs), -1 if blobs else 0)


def _file(store: Store, name: str) -> Path:
    return store.file.with_name(f"vectors-{name}.usearch")


def _opened(store: Store, name: str, *, view: bool) -> Any:
    """None if the file is gone or damaged."""
    from usearch.index import Index

    with suppress(ValueError, RuntimeError, OSError):
        return Index.restore(_file(store, name), view=view)
    return None


def discard(store: Store) -> None:
    """Every vector counts as new again."""
    store.db.execute("DELETE FROM state WHERE name IN ('graph', 'embedded')")
    store.db.execute("INSERT OR IGNORE INTO loose SELECT hash FROM vectors")


def extend(store: Store, progress: Callable[[int, int], None]) -> None:
    """Writes a new file, if enough vectors are outside the last one."""
    db, old = store.db, store.state("graph")
    count = db.execute("SELECT count(*) FROM loose").fetchone()[0]
    if count < (_MOST_LOOSE if old else FEWEST):
        return
    from usearch.index import Index

    index, taken = _opened(store, old, view=False) if old else None, list[int]()
    if old and index is None:
        return  # the next search discards it
    if index is not None:
        live = np.array([hash for (hash,) in db.execute("SELECT hash FROM vectors")], np.uint64)
        index.remove(np.setdiff1d(np.asarray(index.keys), live))
    rows = db.execute(_LOOSE)
    while step := rows.fetchmany(_STEP):
        progress(len(taken), count)
        keys, matrix = np.array([row[0] for row in step], np.uint64), as_matrix([row[1] for row in step])
        index = Index(ndim=matrix.shape[1], metric="cos", dtype="i8") if index is None else index
        is_new = np.logical_not(index.contains(keys))
        if is_new.any():
            index.add(keys[is_new], matrix[is_new])
        taken += keys.tolist()
    if index is not None:
        index.save(_file(store, name := os.urandom(8).hex()))
        _switch(store, old, name, taken)


def _switch(store: Store, old: str, new: str, taken: list[int]) -> None:
    with store.db as db:
        db.execute("BEGIN IMMEDIATE")
        is_first = store.state("graph") == old  # another process may have done the same
        if is_first:
            db.execute(f"DELETE FROM loose WHERE hash {AMONG}", (json.dumps(taken),))
            db.execute("REPLACE INTO state VALUES ('graph', ?)", (new,))
    with suppress(OSError):  # Windows keeps a file that is in use
        _file(store, old if is_first else new).unlink()


class Approximate:
    def __init__(self, store: Store, name: str) -> None:
        self._store, self.name, self.index = store, name, _opened(store, name, view=True)
        self._hashes, self._matrix = list[int](), as_matrix([])
        if self.index is not None:
            self.index.expansion_search = _EXPANSION

    def load_loose(self) -> None:
        rows = self._store.db.execute(_LOOSE).fetchall()
        self._hashes, self._matrix = [row[0] for row in rows], as_matrix([row[1] for row in rows])

    def nearest(self, query: "Floats", limit: int) -> list[int]:
        """The file holds each number in a byte, so a few more are taken from it, and ordered by their true vectors."""
        hashes = self.index.search(query, limit + limit // 2, threads=1).keys.tolist()
        if self._hashes:
            hashes += [self._hashes[i] for i in np.argsort(-np.einsum("ij,j->i", self._matrix, query))[:limit]]
        cosines = self._cosines(query, "vector", hashes)
        return sorted(cosines, key=lambda id: -cosines[id])[:limit]

    def cosines(self, query: "Floats", units: Iterable[int]) -> dict[int, float]:
        return self._cosines(query, "id", list(units))

    def vectors(self, units: Iterable[int]) -> dict[int, "Floats"]:
        return dict(zip(*self._stored("id", list(units)), strict=True))

    def _cosines(self, query: "Floats", column: str, values: list[int]) -> dict[int, float]:
        ids, matrix = self._stored(column, values)
        return dict(zip(ids, np.einsum("ij,j->i", matrix, query).tolist(), strict=True)) if ids else {}

    def _stored(self, column: str, values: list[int]) -> tuple[list[int], "Floats"]:
        sql = f"SELECT id, data FROM units JOIN vectors ON vector = hash WHERE vector != 0 AND {column} {AMONG}"
        rows = self._store.db.execute(sql, (json.dumps(values),)).fetchall()
        return [row[0] for row in rows], as_matrix([row[1] for row in rows])
