"""A LangGraph store. It needs the extra [langgraph]."""

import asyncio
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from wikimem._core.errors import UsageError
from wikimem._core.results import Note
from wikimem._wiki import Wiki
from wikimem.integrations._shared import checked, in_words, live_hits

__all__ = ["WIKI", "WikiStore"]

WIKI = ("wiki",)
_ROOT, _DEPTH = "langgraph/", 100
_FACT = ("subject", "attribute", "value")
_COMPARISONS = {
    f"${name}": getattr(operator, name.replace("te", "e")) for name in ("eq", "ne", "gt", "gte", "lt", "lte")
}


def _folder(namespace: tuple[str, ...]) -> str:
    """A label may hold a slash."""
    return _ROOT + "".join(f"{quote(label, safe='')}/" for label in namespace)


def _key(op: GetOp | PutOp) -> str:
    return _folder(op.namespace) + quote(op.key, safe="")


def _item(note: Note, score: float | None = None) -> SearchItem:
    *namespace, key = map(unquote, note.key.removeprefix(_ROOT).split("/"))
    created, updated = datetime.fromisoformat(note.created), datetime.fromisoformat(note.updated)
    return SearchItem(tuple(namespace), key, note.data, created, updated, score)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(part)


def _passes(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    try:
        return all(
            _COMPARISONS[name](value, own) if name in _COMPARISONS else _passes(value.get(name), own)
            for name, own in wanted.items()
        )
    except (TypeError, AttributeError):  # a value of another type does not match
        return False


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return len(part) == size and all(wanted in ("*", label) for wanted, label in zip(condition.path, part, strict=True))


class WikiStore(BaseStore):
    """Each item is a note whose text is compiled into the wiki. The namespace `WIKI` searches all that the wiki knows.

    With `defer`, a put returns before its text is compiled.
    """

    def __init__(self, wiki: Wiki, *, defer: bool = False) -> None:
        self._wiki, self._defer = wiki, defer

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return next(map(_item, self._wiki.notes(key=_key(op))), None)
        if isinstance(op, SearchOp):
            found = self._known(op) if op.namespace_prefix == WIKI else self._stored(op)
            return [item for item in found if _passes(item.value, op.filter or {})][op.offset :][: op.limit]
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        self._put(op)
        return None

    def _put(self, op: PutOp) -> None:
        if op.namespace == WIKI:
            raise UsageError("The namespace ('wiki',) can only be searched.", hint="Put the item in another.")
        if op.value is None:
            self._wiki.forget(_key(op))
            return
        value = dict(op.value)
        has_fact = op.index is not False and all(isinstance(value.get(name), str) for name in _FACT)
        fact = {name: value[name] for name in _FACT if has_fact}
        if op.index is None:
            texts = list(_texts({name: part for name, part in value.items() if name not in fact}))
        else:
            texts = [text for path in op.index or () for text in get_text_at_path(value, path)]
        text = "\n\n".join(texts) or ("{subject}: {attribute}: {value}".format(**fact) if fact else "")
        checked(self._wiki.remember(text, key=_key(op), data=value, defer=self._defer, **fact))

    def _stored(self, op: SearchOp) -> list[SearchItem]:
        notes = {note.source: note for note in self._wiki.notes(_folder(op.namespace_prefix))}
        if not op.query or not notes:
            return [_item(note) for note in reversed(notes.values())]
        scores: dict[str, float] = {}
        for hit in live_hits(self._wiki, op.query, _DEPTH + op.offset + op.limit):
            for citation in hit.evidence:
                scores.setdefault(citation.source, hit.score)
        return [_item(notes[source], score) for source, score in scores.items() if source in notes]

    def _known(self, op: SearchOp) -> list[SearchItem]:
        items = []
        for hit in live_hits(self._wiki, op.query or "", op.offset + op.limit):
            first, day = hit.evidence[0], datetime.fromisoformat(f"{hit.date or '1970-01-01'}T00:00Z")
            value = {"text": in_words(hit), "page": hit.page, "evidence": [asdict(cited) for cited in hit.evidence]}
            items.append(
                SearchItem(WIKI, hit.claim or f"{first.source}:{first.start_line}", value, day, day, hit.score)
            )
        return items

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        every = {_item(note).namespace for note in self._wiki.notes(_ROOT)}
        fitting = {own[: op.max_depth] for own in every if all(_fits(own, c) for c in op.match_conditions or ())}
        return sorted(fitting)[op.offset :][: op.limit]
