"""How two statements about one subject relate, from their words alone.

Retiring a true fact is worse than missing a change, so every rule that is not certain answers UNSURE or APART.
"""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from wikimem._core.schema import Schema
from wikimem._core.text.dates import WEEKDAYS
from wikimem._core.text.names import find_names
from wikimem._core.text.values import is_date, is_number, same_token, same_value, tokens
from wikimem._core.text.words import STOP, content, stem
from wikimem._core.values import Evidence
from wikimem._stages.builtin.clauses import main_clause

ACTION = "action"
_NOTHING = frozenset[str]()
_MONEY = {"usd", "eur", "gbp", "jpy"}
_DAYS = {stem(day) for day in WEEKDAYS}
_PERIODS = {"hour", "day", "week", "month", "year", "minut", "second"}
_SHORT_VALUE = FEW_WORDS = 4


class Relation(Enum):
    APART = "apart"
    SAME = "same"
    CONFLICT = "conflict"
    UNSURE = "unsure"


class Shape(NamedTuple):
    """A statement taken apart into what it is about (`frame`) and what could change (`names`, `amounts`)."""

    evidence: Evidence
    attributes: frozenset[str]
    qualifier: frozenset[str]
    frame: frozenset[str]
    names: frozenset[str]
    amounts: tuple[tuple[str, str], ...]  # number and unit
    words: frozenset[str]
    order: tuple[str, ...]
    negated: bool

    @property
    def is_settled(self) -> bool:
        return bool(self.attributes) and not self.evidence.guess


def shape_of(e: Evidence, subject: str, schema: Schema) -> Shape:
    attributes = qualifier = _NOTHING
    if e.attribute or e.qualifier:
        given = e.attribute.split(", ") if e.guess else [e.attribute]
        attributes = frozenset(schema.attribute_name(name) for name in given if name)
        qualifier = frozenset(schema.spellings.get(word, word) for word in content(e.qualifier))
    frame, names, amounts, order, flipped = _take_apart(e.text, e.was, f"{subject} {e.alias}", schema)
    return Shape(e, attributes, qualifier, frame, names, amounts, frozenset(order), order, e.negated != flipped)


@lru_cache(maxsize=20_000)
def _take_apart(
    text: str, was: str, subject: str, schema: Schema
) -> tuple[frozenset[str], frozenset[str], tuple[tuple[str, str], ...], tuple[str, ...], bool]:
    clause = main_clause(text)
    if was:
        clause = re.sub(rf"\b(?:from|instead of|rather than) {re.escape(was)}", " ", clause)
    own = set(tokens(subject))
    named = {schema.spellings.get(t, t) for name in find_names(clause, initial=False) for t in tokens(name)} - own
    found = [schema.spellings.get(t, t) for t in tokens(clause)]
    flipped = sum(t in schema.opposites for t in found) % 2 == 1
    found = [schema.opposites.get(t, t) for t in found]
    order, amounts = _words_and_amounts(found, own, named, schema)
    frame = frozenset(order) - named - {token for token, _ in amounts} - _MONEY
    return frame, frozenset(named), tuple(amounts), tuple(order), flipped


def _words_and_amounts(
    found: list[str], own: set[str], named: set[str], schema: Schema
) -> tuple[list[str], list[tuple[str, str]]]:
    """The tokens that carry meaning, without the subject's `own`, and the amounts among them with their units."""
    order, amounts = [], []
    for i, token in enumerate(found):
        if token in STOP or token in schema.light or (token in own and (not is_number(token) or found[i - 1] in own)):
            continue
        order.append(token)
        if (is_number(token) or is_date(token) or token in _DAYS) and token not in named:
            amounts.append((token, _unit(token, found[i + 1 : i + 4])))
    return order, _without_years(amounts)


def _without_years(amounts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A year is counted with the frame, so that figures for different years never meet."""
    years = {token for token, unit in amounts if unit == "year-number"}
    return [amount for amount in amounts if amount[0] not in years]


def _unit(token: str, following: list[str]) -> str:
    if is_date(token) or token in _DAYS or ":" in token:
        return "date" if is_date(token) else "weekday" if token in _DAYS else "time"
    unit = following[0] if following and following[0] not in STOP else ""
    if not unit and re.fullmatch(r"(19|20)\d\d", token):
        return "year-number"
    if unit in _PERIODS:
        return "duration"
    period = next((t for t in following[1:] if t in _PERIODS), "")
    return ("money" if unit in _MONEY else unit) + (f"/{period}" if period else "")


def relate(a: Shape, b: Shape, schema: Schema) -> Relation:
    """`a` is the earlier."""
    second = b.evidence
    if ACTION in a.attributes or ACTION in b.attributes:
        return _actions(a, b, schema)
    if a.is_settled and b.is_settled:
        return _attributes(a, b, schema) if a.attributes == b.attributes else Relation.APART
    if not a.words & b.words and not a.attributes & b.attributes and not (second.was or second.changed or second.guess):
        return Relation.APART
    return _by_words(a, b, schema)


def _by_words(a: Shape, b: Shape, schema: Schema) -> Relation:
    """How two statements relate when the attribute of at least one is missing or only guessed."""
    first, second = a.evidence, b.evidence
    if a.negated == b.negated and _same_words(a, b):
        repeated = first.kind == "event" and not a.amounts and first.date[:10] != second.date[:10]
        return Relation.APART if repeated else Relation.SAME
    if "event" in (first.kind, second.kind) or (first.source == second.source and first.version == second.version):
        return Relation.APART
    for rule in (_guessed, _polarity, _old_value, _amounts, _names):
        if relation := rule(a, b, schema):
            return relation
    return Relation.APART


def _same_words(a: Shape, b: Shape) -> bool:
    if not a.order:
        return a.evidence.text == b.evidence.text
    return len(a.order) == len(b.order) and all(map(same_token, a.order, b.order))


def _says_changed(b: Shape, schema: Schema) -> bool:
    return b.evidence.changed and not schema.says("addition", b.evidence.quote)


def _are_alike(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether a pair is worth a person's look. Two long sentences share a word by chance."""
    return max(len(a - b), len(b - a)) <= FEW_WORDS + len(a & b)


def _actions(a: Shape, b: Shape, schema: Schema) -> Relation:
    task = a.qualifier or a.words
    report = b.qualifier if ACTION in b.attributes else b.words | content(b.evidence.text)
    if ACTION not in a.attributes or not task:
        return Relation.APART
    if task == report and ACTION in b.attributes:
        return Relation.SAME if a.evidence.value == b.evidence.value else Relation.CONFLICT
    done = b.evidence.value == "done" or b.evidence.kind == "event" or schema.says("done", b.evidence.text)
    if a.evidence.value == "done" or not done or b.negated:
        return Relation.APART
    return _completion(task, report, report_is_action=ACTION in b.attributes)


def _completion(task: frozenset[str], report: frozenset[str], *, report_is_action: bool) -> Relation:
    """Whether a report of something done closes an open task, by the share of the task's words that it has."""
    share = len(task & report) / len(task)
    specific = {word for word in task if is_number(word)} <= report
    rival = report_is_action and report - task and task - report
    if share == 1 or (share >= 0.75 and specific and not rival):
        return Relation.CONFLICT
    return Relation.UNSURE if share >= 0.6 else Relation.APART


def _attributes(a: Shape, b: Shape, schema: Schema) -> Relation:
    first, second = a.evidence, b.evidence
    equal = same_value(first.value, second.value, schema.spellings)
    names_old = bool(second.was) and same_value(first.value, second.was, schema.spellings)
    if a.qualifier != b.qualifier and not (names_old and not (a.qualifier and b.qualifier)):
        return _other_qualifier(a, b, equal=equal)
    if equal:
        return Relation.SAME if first.negated == second.negated else Relation.CONFLICT
    if first.negated or second.negated or "event" in (first.kind, second.kind):
        return Relation.APART
    return Relation.CONFLICT if names_old else _other_value(a, b, schema)


def _other_qualifier(a: Shape, b: Shape, *, equal: bool) -> Relation:
    """The same attribute with another qualifier. `equal` says whether the values are the same."""
    one_sided = not a.qualifier or not b.qualifier
    return Relation.UNSURE if one_sided and b.evidence.changed and not equal else Relation.APART


def _other_value(a: Shape, b: Shape, schema: Schema) -> Relation:
    """The same attribute with another value, where the later statement does not name the earlier value."""
    second = b.evidence
    known = schema.attribute(second.attribute)
    if known and not known.one:
        replacing = re.search(r"\b(?:instead|switched|migrated|only)\b", second.quote)
        return Relation.UNSURE if replacing else Relation.APART
    units = _units(a.evidence.value), _units(second.value)
    if all(units) and not _any_comparable(*units):
        return Relation.APART
    if schema.says("addition", second.quote) and not second.changed:
        return Relation.UNSURE
    return Relation.CONFLICT if known or all(units) or _says_changed(b, schema) else Relation.UNSURE


def _units(value: str) -> set[str]:
    found = list(tokens(value))
    amounts = [i for i, t in enumerate(found) if is_number(t) or is_date(t) or t in _DAYS]
    return {
        _unit(found[i], found[i + 1 : i + 4]) for i in amounts[:2] if i == 0 or found[i - 1] in STOP or i - 1 in amounts
    }


def _any_comparable(a: set[str], b: set[str]) -> bool:
    return any(_comparable(x, y) for x in a for y in b)


def _comparable(a: str, b: str) -> bool:
    """A price a month and a price a year are two facts, and so are a time of day and a date."""
    if {a, b} <= {"date", "weekday", "year-number"} or not a or not b:
        return True
    return a == b or a.startswith(b + "/") or b.startswith(a + "/")


def _guessed(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    first, second = a.evidence, b.evidence
    shared = a.attributes & b.attributes
    if not shared or a.qualifier != b.qualifier or first.negated:
        return None
    by_cue = "model" not in (first.guess, second.guess)
    if same_value(first.value, second.value, schema.spellings):
        return (Relation.CONFLICT if second.negated else Relation.SAME) if by_cue else None
    if second.negated or _any_has_many_values(shared, schema):
        return None
    return _guessed_by_cue(a, b, schema) if by_cue else _guessed_by_model(a, b, schema)


def _any_has_many_values(attributes: frozenset[str], schema: Schema) -> bool:
    return any(known and not known.one for known in map(schema.attribute, attributes))


def _guessed_by_cue(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    if _says_changed(b, schema):
        return Relation.CONFLICT
    return Relation.UNSURE if a.is_settled or b.is_settled else None


def _guessed_by_model(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    first, second = a.evidence, b.evidence
    # A small model's attribute is too often wrong to retire anything, but it is worth a look.
    found = _polarity(a, b, schema) or _old_value(a, b, schema) or _amounts(a, b, schema) or _names(a, b, schema)
    short = max(len(first.value.split()), len(second.value.split())) <= _SHORT_VALUE
    return found or (Relation.UNSURE if short and not (first.topic and second.topic) else None)


def _polarity(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    if a.negated == b.negated:
        return None
    return Relation.CONFLICT if a.words and a.words == b.words else Relation.APART


def old_words(shape: Shape, schema: Schema) -> set[str]:
    return {schema.spellings.get(t, t) for t in tokens(shape.evidence.was) if t not in STOP}


def _old_value(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    """The later statement says "from X" or "instead of X", and the earlier one is about X."""
    old = old_words(b, schema)
    if not old or not b.evidence.changed or not old <= a.words:
        return None
    rest = a.words - old
    if len(rest - b.words) <= 1 or a.is_settled and not b.frame:
        return Relation.CONFLICT
    return Relation.UNSURE if _are_alike(rest, b.words - old) else None


def _amounts(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    """The same statement with another number."""
    gone, come = [x for x in a.amounts if x not in b.amounts], [x for x in b.amounts if x not in a.amounts]
    if len(gone) != 1 or len(come) != 1 or gone[0][1] != come[0][1] or a.names != b.names:
        return None
    return _other_amount(a, b, gone[0][1], schema)


def _other_amount(a: Shape, b: Shape, unit: str, schema: Schema) -> Relation | None:
    """How two statements that differ in one amount of this unit relate, by the rest of their words."""
    earlier, later = (a.frame - _PERIODS, b.frame - _PERIODS) if unit == "duration" else (a.frame, b.frame)
    if schema.says("addition", b.evidence.quote):
        return Relation.UNSURE if earlier == later else None
    if earlier != later:
        return _other_frame(earlier, later, schema, changed=b.evidence.changed)
    # A thing can happen on several days, but it has one size.
    repeatable = unit in ("date", "weekday") and not b.evidence.changed
    return Relation.UNSURE if repeatable or not (earlier or unit) else Relation.CONFLICT


def _other_frame(earlier: frozenset[str], later: frozenset[str], schema: Schema, *, changed: bool) -> Relation | None:
    """Whether two amounts measure the same thing, although the words around them differ."""
    differing = earlier ^ later
    if any(map(is_number, differing)) or differing & content(" ".join(schema.words["qualifiers"])):
        return None
    nested = earlier & later and (earlier <= later or later <= earlier)
    if changed and nested and len(differing) <= 1:
        return Relation.CONFLICT
    return Relation.UNSURE if (changed and _are_alike(earlier, later)) or nested else None


def _names(a: Shape, b: Shape, schema: Schema) -> Relation | None:
    """The same statement with another name, or with another word where it says that it changed."""
    if a.amounts != b.amounts or not (a.frame & b.frame or a.names == b.names):
        return None
    shared = a.frame & b.frame
    if a.names - b.names and b.names - a.names:
        if a.frame == b.frame and a.frame:
            return Relation.CONFLICT if _says_changed(b, schema) else Relation.UNSURE
        if shared and _says_changed(b, schema):
            if b.frame <= a.frame and re.search(r"\b(?:moved|migrated|switched|changed)\b.* to\b", b.evidence.text):
                return Relation.CONFLICT
            return Relation.UNSURE if _are_alike(a.frame, b.frame) else None
    elif a.names == b.names and len(a.frame) == len(b.frame) == len(shared) + 1 and _says_changed(b, schema):
        return Relation.UNSURE
    return None
