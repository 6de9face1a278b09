"""Which earlier statements a new one could bear on, so that a long page is not compared pair by pair."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from wikimem._core.schema import Schema
from wikimem._core.text.values import is_date, is_number
from wikimem._core.values import PERSON
from wikimem._stages.builtin.compare import ACTION, FEW_WORDS, Shape, old_words

T = TypeVar("T")
_ALWAYS = "always"


def _marks(shape: Shape) -> Iterator[object]:
    """Two statements that `relate` does not find apart share one of these, unless the later tells of a change."""
    yield from (("attribute", name) for name in shape.attributes)
    yield "words", frozenset(word for word in shape.words if not is_date(word) and not is_number(word))
    yield "frame", shape.frame, shape.amounts
    yield from (("amount", shape.names, unit) for _, unit in shape.amounts)


class Candidates(Generic[T]):
    def __init__(self) -> None:
        self._having: dict[object, set[T]] = defaultdict(set)

    def add(self, item: T, shape: Shape) -> None:
        always = ACTION in shape.attributes or shape.evidence.source == PERSON
        terse = [("terse", shape.names)] if len(shape.frame) == 1 else []
        for mark in (_ALWAYS,) if always else (*_marks(shape), *shape.words, *terse):
            self._having[mark].add(item)

    def of(self, shape: Shape, schema: Schema) -> set[T]:
        marks, e = (_ALWAYS, *_marks(shape)), shape.evidence
        found = set[T]().union(*(self._having.get(mark, ()) for mark in marks))
        return found.union(*self._changed_by(shape, schema)) if e.changed else found

    def _changed_by(self, shape: Shape, schema: Schema) -> Iterator[Iterable[T]]:
        """Those with its old value, with enough of its words, or with its names and one word of their own."""
        if old := old_words(shape, schema):
            yield set.intersection(*(self._having[word] for word in old))
        shared = Counter(item for word in shape.frame for item in self._having[word])
        yield (item for item, count in shared.items() if 2 * count + FEW_WORDS >= len(shape.frame))
        yield self._having["terse", shape.names] if len(shape.frame) == 1 else ()
