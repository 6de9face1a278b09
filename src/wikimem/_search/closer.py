"""A closer look at the best candidates, which would cost too much for all of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wikimem._search.corpus import Corpus
from wikimem._search.index.keywords import prepared
from wikimem._search.question import Question, title_terms

if TYPE_CHECKING:
    from wikimem._search.index.vectors import Similarities

# A passage is read with this many on each side of it.
_AROUND = 2
# Words that begin with the same letters, this many, count as one: a stemmer keeps "inhibit" from "inhibitor".
_START = 5
_AGREEING = 5


class Shortlist:
    """The best candidates, each with the passages around it."""

    def __init__(self, corpus: Corpus, question: Question, ids: Sequence[int]) -> None:
        steps = range(-_AROUND, _AROUND + 1)
        self._texts = texts = corpus.texts({id + step for id in ids for step in steps})
        self.ids = [id for id in ids if id in texts]
        # The passages of a source have consecutive ids.
        passages = {id for id, text in texts.items() if text.kind == "passage"}
        self._around = {
            id: [id + step for step in steps if not step or passages.issuperset((id, id + step))] for id in self.ids
        }
        rarities = {_start(term): corpus.rarity(term) for term in question.terms}
        total = sum(rarities.values()) or 1.0
        self._shares, self._asked = {start: rarity / total for start, rarity in rarities.items()}, set(question.terms)
        shown = {id for around in self._around.values() for id in around}
        self._words = {id: f" {prepared(texts[id].words)}" for id in shown}
        self._has = {id: {start for start in self._shares if start in words} for id, words in self._words.items()}

    def _share(self, starts: set[str]) -> float:
        return sum(self._shares[start] for start in sorted(starts))

    def coverage(self, id: int) -> float:
        """The share of the query's words, by rarity, that it has with the passages around it. Its own count more."""
        nearby = set[str]().union(*(self._has[other] for other in self._around[id]))
        return 0.75 * self._share(nearby) + 0.25 * self._share(self._has[id])

    def meanings(self, similarities: "Similarities") -> dict[int, tuple[float, float]]:
        """For each that has a vector, how near it is to the query with the passages around it, and to the very best."""
        return similarities.in_context(self._around, _AGREEING)

    def additions(self, ids: Sequence[int], taken: Sequence[int]) -> dict[int, float]:
        """For each, the share of the query's words that it has and the hits before it lack."""
        found = set[str]().union(*(self._has[other] for other in taken))
        return {id: self._share(new) for id in ids if (new := self._has[id] - found)}

    def naming(self, hit: int) -> set[int]:
        """Those that name what a hit is about, where the query does not."""
        title = self._texts[hit].title
        ids = self.ids if not title_terms(title) <= self._asked else []
        for start in map(_start, title_terms(title)):
            ids = [id for id in ids if start in self._words[id]]
        return {id for id in ids if self._texts[id].title != title and not self._texts[id].speaker}


def _start(term: str) -> str:
    """The stemmer ends "city" in "i"."""
    return f" {term[:_START].removesuffix('i') or term}"
