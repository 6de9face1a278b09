"""Following a source's claims from one version of its text to the next."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from wikimem._core.schema import Schema
from wikimem._core.text.names import find_names
from wikimem._core.text.values import is_date, is_number, same_value, tokens
from wikimem._core.text.words import STOP, is_negated
from wikimem._core.values import Evidence, Quote
from wikimem._sources import Statement
from wikimem._stages.protocols import Found
from wikimem._store.draft import PageDraft

# The share of a sentence's words that its new version must keep to be taken for it.
_ALIKE = 0.34
_BOUNDS = frozenset("over under above below more less fewer least most than nearly almost before after".split())


@dataclass(slots=True)
class Revision:
    kept: list[tuple[PageDraft, Evidence]] = field(default_factory=list)  # at their new lines
    reworded: list[tuple[PageDraft, Evidence, Evidence]] = field(default_factory=list)
    ended: list[tuple[PageDraft, Evidence]] = field(default_factory=list)
    new: list[Found] = field(default_factory=list)


def _said(text: str, schema: Schema) -> list[str]:
    return [schema.spellings.get(t, t) for t in tokens(text) if t not in STOP or t in _BOUNDS]


def _figures(said: list[str]) -> list[tuple[str, ...]]:
    """Each number with the bound before it, since "over 5" is not "5"."""
    return [
        (*(t for t in said[max(0, i - 2) : i] if t in _BOUNDS), token)
        for i, token in enumerate(said)
        if is_number(token) or is_date(token)
    ]


def still_says(old: str, new: str, schema: Schema) -> bool:
    """Whether the new wording keeps all that the old one said: the same, reordered, or with detail added."""
    before, after = _said(old, schema), _said(new, schema)
    figures = iter(_figures(after))
    if not all(any(_covers(figure, other) for other in figures) for figure in _figures(before)):
        return False
    lost = {t for t in before if not is_number(t) and not is_date(t)} - set(after) - schema.light
    if lost:
        return False
    # The same names in other places: "A beat B" and "B beat A".
    names = [[n for n in find_names(text, initial=False) if n in old and n in new] for text in (old, new)]
    swapped = names[0] != names[1] and sorted(before) == sorted(after) and len(old) == len(new)
    denied = is_negated(new) != is_negated(old) and (is_negated(old) or _denies(new, set(before), schema))
    return (
        not swapped
        and not denied
        and not (schema.says("ending", new) and not schema.says("ending", old) and len(after) - len(before) <= 2)
    )


def _covers(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """A date may gain its day or its year."""
    if old[:-1] != new[:-1] or not is_date(new[-1]):
        return old == new
    year, month, day = (new[-1][1:].split("-") + ["", ""])[:3]
    return old[-1] in (new[-1], year, f"@0000-{month}-{day}", f"@{year}-{month}-00", f"@0000-{month}-00")


def _denies(new: str, before: set[str], schema: Schema) -> bool:
    """Whether the negation is in the old statement itself, and not in an added clause."""
    clauses = re.split(r"[;,(]| but | although | though ", new)
    return any(
        is_negated(clause) and len(set(_said(clause, schema)) & before) * 2 >= len(set(_said(clause, schema)))
        for clause in clauses
    )


def revise(
    old: Sequence[tuple[PageDraft, Evidence]],
    old_quotes: frozenset[str],
    statements: Sequence[Statement],
    found: Sequence[Found],
    schema: Schema,
) -> Revision:
    """`old_quotes` are the sentences of the earlier text: only the others can bring new claims."""
    revision, places = Revision(), _by_quote(statements)
    whole = {e.key for _, e in old if all(quote.text in places for quote in e.more_quotes)}
    old_quotes = old_quotes | {e.quote for _, e in old if e.key in whole}
    fresh = _FreshClaims(found, old_quotes, schema)
    for page_draft, e in old:
        if e.key in whole and (lines := _lines_of(e.quote, places, found)):
            revision.kept.append((page_draft, _moved(e, lines, places)))
        elif wording := fresh.follow(page_draft, e):
            revision.reworded.append((page_draft, e, wording))
        else:
            revision.ended.append((page_draft, e))
    revision.new = fresh.remaining()
    return revision


def _by_quote(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    places: dict[str, list[Statement]] = {}
    for statement in statements:
        places.setdefault(statement.quote, []).append(statement)
    return places


def _lines_of(quote: str, places: dict[str, list[Statement]], found: Sequence[Found]) -> Sequence[Statement | Evidence]:
    """Where the new text has the quote: as a sentence, or else as what a claim cites."""
    return places.get(quote) or [f.evidence for f in found if f.evidence.quote == quote]


def _moved(e: Evidence, lines: Sequence[Statement | Evidence], places: dict[str, list[Statement]]) -> Evidence:
    """The evidence at the nearest of the lines that now have its quote."""
    at = min(lines, key=lambda s: abs(s.start_line - e.start_line))
    page = at.setting.page if isinstance(at, Statement) else at.page
    more = tuple(Quote(s.start_line, s.end_line, s.quote, q.speaker) for q in e.more_quotes for s in places[q.text][:1])
    return e._replace(start_line=at.start_line, end_line=at.end_line, page=page, more_quotes=more)


class _FreshClaims:
    """The claims from sentences that the earlier text lacked. Each may reword one old claim, or replace several."""

    def __init__(self, found: Sequence[Found], old_quotes: frozenset[str], schema: Schema) -> None:
        self._schema = schema
        self._claims = [f for f in found if f.evidence.quote not in old_quotes]
        self._words = [set(_said(f.evidence.quote, schema)) for f in self._claims]
        self._replaced: dict[int, list[str]] = {}  # by position, the keys of the old evidence
        self._absorbed: set[int] = set()  # the positions of those that reword an old claim

    def follow(self, page_draft: PageDraft, old: Evidence) -> Evidence | None:
        """Pairs the evidence with the closest claim. Returns its new wording, or None if it has ended."""
        (same_slot, shared, _, _), i = self._closest(page_draft, old)
        if not same_slot and shared < _ALIKE:
            return None
        new = self._claims[i].evidence
        if i not in self._absorbed and (_is_same_fact(old, new, self._schema) if same_slot else self._restates(i, old)):
            self._absorbed.add(i)
            return new
        self._replaced.setdefault(i, []).append(old.key)
        return None

    def remaining(self) -> list[Found]:
        """The claims that are new, each with the keys of what it replaces."""
        return [
            f._replace(evidence=f.evidence._replace(replaces=tuple(self._replaced.get(i, ()))))
            for i, f in enumerate(self._claims)
            if i not in self._absorbed and (f.wanted or i in self._replaced)
        ]

    def _closest(self, page_draft: PageDraft, old: Evidence) -> tuple[tuple[bool, float, bool, bool], int]:
        """The best rank, and the position of the claim that has it."""
        words = set(_said(old.quote, self._schema))
        ranks = [
            (_rank(page_draft, old, f, len(words & other) / (len(words) or 1), self._schema), i)
            for i, (f, other) in enumerate(zip(self._claims, self._words, strict=True))
        ]
        return max(ranks, key=lambda pair: pair[0], default=((False, 0.0, False, False), -1))

    def _restates(self, i: int, old: Evidence) -> bool:
        new = self._claims[i].evidence
        # A sentence that was cut in two still says it all.
        both = " ".join(dict.fromkeys(f.evidence.quote for f in self._claims[max(0, i - 1) : i + 2]))
        before, after = (" ".join(quote.text for quote in sorted(side.quotes)) for side in (old, new))
        return any(still_says(before, text, self._schema) for text in (after, both))


def _is_same_fact(old: Evidence, new: Evidence, schema: Schema) -> bool:
    same_stance = (old.negated, old.kind == "maybe") == (new.negated, new.kind == "maybe")
    return same_value(old.value, new.value, schema.spellings) and same_stance


def _rank(
    page_draft: PageDraft, old: Evidence, found: Found, shared: float, schema: Schema
) -> tuple[bool, float, bool, bool]:
    new = found.evidence
    same_subject = schema.core(found.subject) == schema.core(old.subject or page_draft.subject)
    known = schema.attribute(old.attribute)
    single = (
        old.attribute == "action" or bool(known and known.one) or same_value(old.value, new.value, schema.spellings)
    )
    same_slot = (
        same_subject
        and bool(old.attribute)
        and not old.guess
        and (old.attribute, old.qualifier) == (new.attribute, new.qualifier)
        and single
    )
    return same_slot, shared, same_subject, old.attribute == new.attribute
