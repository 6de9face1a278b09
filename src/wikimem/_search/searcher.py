"""Running a search."""

import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from wikimem._core.errors import ModelUnavailable, UsageError
from wikimem._core.results import Progress
from wikimem._search.corpus import Corpus, Report, Shelf
from wikimem._search.embedding import Embedder, rerank
from wikimem._search.emphasis import weight_of, without_main_speakers
from wikimem._search.question import Question, read_question
from wikimem._search.ranking import Ranked, Weights, rank
from wikimem._search.selection import Filters, Match, select
from wikimem._store.vault import Vault

if TYPE_CHECKING:
    from wikimem._search.index.vectors import Similarities

MODES = ("hybrid", "keyword", "vector")
_DEPTH, _RERANKED = 60, 30
_log = logging.getLogger("wikimem")


class Searcher:
    def __init__(self, vaults: list[Vault], progress: Report) -> None:
        self.weights = Weights()
        self._vault, self._shelves, self._progress = vaults[0], [Shelf(vault) for vault in vaults], progress
        self.vaults = list(vaults)
        self.follows = False  # whether another searcher keeps the first vault's index up to date
        self._embedders: dict[str, Embedder] = {}
        self._warned: set[str] = set()

    def close(self) -> None:
        for shelf in self._shelves:
            shelf.close()

    def update(self) -> Corpus:
        for shelf in self._shelves:
            shelf.update(self._progress, follows=self.follows and shelf.vault is self._vault)
        return Corpus(self._shelves)

    def prepare(self) -> None:
        """Indexes and embeds what has changed, so that no search has to."""
        self.update()
        if self._vault.config.embedding_model != "none":
            from wikimem._search.index.vectors import embed_missing

            try:
                embed_missing(self._shelves[0].store, self.embedder, self._report_embedding)
            except ModelUnavailable as error:
                self._warn(error, "Searching by keyword only.")

    @property
    def embedder(self) -> Embedder:
        name = self._vault.config.embedding_model
        if name not in self._embedders:
            self._embedders[name] = Embedder(name, self._vault.root)
        return self._embedders[name]

    def _warn(self, error: ModelUnavailable, instead: str) -> None:
        if instead not in self._warned:
            _log.warning("%s %s %s", error, instead, error.hint)
        self._warned.add(instead)

    def _similarities(self, corpus: Corpus, question: Question) -> "Similarities | None":
        if self._vault.config.embedding_model == "none":
            return None
        from wikimem._search.index.vectors import Similarities, Vectors, embed_missing

        embedder, every = self.embedder, []
        try:
            vector = embedder.query(without_main_speakers(corpus, question), partial(weight_of, corpus, question))
            for shelf in self._shelves:
                if not (self.follows and shelf.vectors and shelf.vault is self._vault):
                    embed_missing(shelf.store, embedder, self._report_embedding)
                shelf.vectors = shelf.vectors or Vectors(shelf.store)
                shelf.vectors.load(embedder.identity)
                every.append(shelf.vectors)
        except ModelUnavailable as error:
            self._warn(error, "Searching by keyword only.")
            return None
        return Similarities(every, vector)

    def _report_embedding(self, done: int, total: int) -> None:
        self._progress(Progress("embedding", done, total))

    def search(self, query: str, limit: int, mode: str, filters: Filters, *, typing: bool = False) -> list[Match]:
        """While the query is being typed, its last word may be unfinished."""
        if mode not in MODES:
            raise UsageError(f"{mode!r} is not a search mode.", hint=f"Use {', '.join(MODES)}.")
        if limit < 0:
            raise UsageError("The number of hits cannot be negative.", hint="Ask for 1 or more.")
        query = query.encode("utf-8", "replace").decode()
        if not query.strip() or not limit:
            return []
        corpus, today = self.update(), self._vault.clock()
        question, limit = read_question(query, today), limit if limit <= _DEPTH else min(limit, corpus.size or 1)
        if typing and question.terms:
            question = replace(question, terms=(*question.terms[:-1], corpus.completion(question.terms[-1])))
        similarities = self._similarities(corpus, question) if mode != "keyword" else None
        keyword, depth = mode != "vector" or similarities is None, max(_DEPTH, 2 * limit)
        again = partial(self._rerank, corpus, query) if mode == "hybrid" and self._vault.config.reranker else None
        # A filter may reject most candidates, so the net widens until there are enough.
        while True:
            ranked = rank(corpus, question, similarities, self.weights, keyword=keyword, depth=depth, rerank=again)
            matches = select(corpus, question, ranked, filters, limit, today)
            if len(matches) >= limit or len(ranked.scores) < depth or filters == Filters():
                return matches
            depth *= 8

    def _rerank(self, corpus: Corpus, query: str, ranked: Ranked) -> None:
        """The reranker reads one text at a time, so it adds to the other signals and does not replace them."""
        units = corpus.units(ranked.best()[:_RERANKED])
        try:
            found = rerank(self._vault.config.reranker, query, [f"{unit.title}. {unit.text}" for unit in units])
        except ModelUnavailable as error:
            self._warn(error, "Searching without it.")
            return
        for unit, score in zip(units, found, strict=True):
            ranked.scores[unit.id] += self.weights.reranker * (score - min(found))
