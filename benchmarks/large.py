"""Warm hybrid search at 1,000 and at 100,000 pages, and how much the approximate index misses.

Each page is two pieces of 250 characters, out of 4,000 that are cut from a folder of text. The pieces are really
embedded, and a page's vector is the normalised sum of its two, which spares embedding 100,000 pages.
"""

import multiprocessing
import random
import re
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from harness import arguments, new_wiki
from speed import cut, queries, seconds, spread

from wikimem import Wiki
from wikimem._search.index.approximate import as_matrix
from wikimem._search.index.vectors import embed_missing
from wikimem._search.question import read_question

PIECES, SIZE = 4000, 250


def build(root: Path, pages: int, pieces: list[str]) -> None:
    wiki, pick = new_wiki(root), random.Random(0)
    for n in range(pages):
        first, second = pick.sample(range(PIECES), 2)
        (folder := root / "wiki" / "notes" / str(n // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{n}.md").write_text(f"---\ntitle: P{first}x{second}\n---\n{pieces[first]} {pieces[second]}\n")
    searcher = wiki._session.searcher
    if not (kept := root.parent / "pieces.npy").exists():
        np.save(kept, searcher.embedder.passages(pieces))
    vectors = np.load(kept)

    def summed(texts: list[str]) -> np.ndarray:
        sums = np.array([vectors[[int(n) for n in re.match(r"P(\d+)x(\d+)", text).groups()]].sum(0) for text in texts])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    print(f"indexing: {seconds(wiki.search, 'x', mode='keyword'):.0f} s", flush=True)
    embedder = SimpleNamespace(identity=searcher.embedder.identity, passages=summed)
    store = searcher.update().shelves[0].store
    print(f"storing the vectors: {seconds(embed_missing, store, embedder, lambda *_: None):.0f} s", flush=True)


def measure(root: Path, asked: list[str]) -> None:
    wiki = Wiki.open(root)
    times = [seconds(wiki.search, query) for query in ["warm up", "again", *asked]]
    print(f"{spread(times[2:])}; {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB", flush=True)
    searcher = wiki._session.searcher
    [shelf] = searcher.update().shelves
    rows = shelf.store.db.execute("SELECT id, data FROM units JOIN vectors ON vector = hash").fetchall()
    ids, matrix, found = np.array([row[0] for row in rows]), as_matrix([row[1] for row in rows]), 0
    for query in asked:
        similarities = searcher._similarities(searcher.update(), read_question(query, "2026-01-01"))
        exact = ids[np.argsort(-(matrix @ similarities._query))[:10]]
        found += len(set(exact.tolist()) & set(similarities.best(10)))
    print(f"recall@10 against the exact search: {found / len(asked) / 10:.3f}", flush=True)


def main() -> None:
    given = arguments(__doc__)
    given.add_argument("work", type=Path, help="a folder for the wikis, which a later run uses again")
    given.add_argument("--pages", type=int, nargs="*", default=[1000, 100_000])
    args = given.parse_args()
    pieces = [" ".join(re.findall(r"[A-Za-z]+", note[100:]))[:SIZE] + "." for note in cut(args.data, PIECES)]
    # Each step has a process of its own, so that its memory is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for pages in args.pages:
            print(f"{pages:,} pages", flush=True)
            if not (root := args.work / f"pages-{pages}").exists():
                pool.submit(build, root, pages, pieces).result()
            pool.submit(measure, root, queries(pieces)).result()


if __name__ == "__main__":
    main()
