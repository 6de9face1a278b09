"""How alike some texts are, for texts that need not be in the index."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from wikimem._core.errors import ModelUnavailable
from wikimem._search.embedding import Embedder
from wikimem._search.index.keywords import rarity, terms


class Likeness:
    """It keeps each text's vector, so it should last for one run."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder, self._vectors = embedder, dict[str, Any]()

    def by_words(self, queries: Sequence[str], texts: Sequence[str]) -> list[list[float]]:
        """For each text and each query, from 0 to 1."""
        asked, said = ([set(terms(text)) for text in side] for side in (queries, texts))
        counts = Counter(term for own in (*asked, *said) for term in own)
        weights = {term: rarity(count, len(asked) + len(said)) ** 2 for term, count in counts.items()}

        def size(own: set[str]) -> float:
            return sum(map(weights.__getitem__, own))

        sizes = list(map(size, asked))
        return [
            [size(own & query) / ((total * other) ** 0.5 or 1) for query, other in zip(asked, sizes, strict=True)]
            for own in said
            for total in (size(own),)
        ]

    def of(self, queries: Sequence[str], texts: Sequence[str]) -> list[list[float]]:
        """By words and by meaning, or by words alone if there is no embedding model."""
        scores = self.by_words(queries, texts)
        if self._embedder and queries and texts:
            import numpy as np

            with suppress(ModelUnavailable):
                self._vectors |= {
                    text: self._embedder.query(text) for text in {*queries, *texts} - self._vectors.keys()
                }
                asked, said = (np.array([self._vectors[text] for text in side]) for side in (queries, texts))
                scores = ((np.array(scores) + 2 * said @ asked.T) / 3).tolist()
        return scores
