"""From a statement to its evidence: its text, and whether it is a state, an event, a maybe, a denial or a change."""

import re

from wikimem._core.schema import Schema
from wikimem._core.text.names import NAME
from wikimem._core.text.words import content, is_negated
from wikimem._core.values import Evidence, label_of
from wikimem._sources import Statement
from wikimem._stages.builtin.clauses import is_in_the_past, main_clause, reason
from wikimem._stages.builtin.cues import Fact
from wikimem._stages.builtin.slots import old_value


def worded(
    statement: Statement, fact: Fact | None, qualifier: str, schema: Schema, *, record: bool, alone: bool = True
) -> Evidence:
    text = statement.text
    clause = fact.clause if fact and fact.clause else main_clause(text)
    unnamed = _without_names(clause, fact)
    ends = _tells_of_an_end(unnamed, fact, schema)
    was = fact.was if fact else old_value(clause)
    changed = ends or _tells_of_a_change(text, unnamed, fact, schema)
    kind = _kind(text, clause, fact, schema, record=record, changed=changed)
    e = Evidence(
        start_line=statement.start_line, end_line=statement.end_line, quote=statement.quote, text=text, kind=kind,
        page=statement.setting.page, date=statement.setting.date,
        speaker=statement.speaker if statement.depth else "", context=statement.context if statement.depth > 1 else "",
        negated=ends or is_negated(re.sub(r", not .*", "", unnamed)), changed=changed, was=was if changed else "",
    )  # fmt: skip
    if fact is None:
        return e
    e = e._replace(attribute=fact.attribute, value=fact.value, guess=fact.guess, qualifier=qualifier)
    return _labelled(e, statement, schema, alone=alone)


def _without_names(clause: str, fact: Fact | None) -> str:
    """The clause with X for its value and its names, so that "New York" announces no change."""
    return re.sub(rf"(?<=\S ){NAME}", "X", clause.replace(fact.value, "X") if fact and fact.value else clause)


def _tells_of_an_end(unnamed: str, fact: Fact | None, schema: Schema) -> bool:
    ending = schema.pattern("ending").search(unnamed)
    return bool(ending and (" " in ending.group() or fact or ending.group() != "left"))


def _tells_of_a_change(text: str, unnamed: str, fact: Fact | None, schema: Schema) -> bool:
    return schema.says("change", unnamed) or text.startswith(("From now on", "Now ")) or bool(fact and fact.was)


def _kind(text: str, clause: str, fact: Fact | None, schema: Schema, *, record: bool, changed: bool) -> str:
    if _is_hedged(text, clause, fact, schema, record=record):
        return "maybe"
    if changed or not is_in_the_past(clause):
        return "state"
    return "state" if fact and _is_lasting(fact, clause, schema) else "event"


def _is_hedged(text: str, clause: str, fact: Fact | None, schema: Schema, *, record: bool) -> bool:
    asserted = text.replace(reason(text), "")
    if fact:
        asserted = asserted.replace(fact.value, "")
    unnamed = re.sub(NAME, lambda m: "X" if m.start() else m.group(), asserted)
    modal = r"\bmay\b" if record else r"\b(?:may|should)\b"
    return schema.says("maybe", unnamed) or text.endswith("?") or re.search(modal, clause) is not None


def _is_lasting(fact: Fact, clause: str, schema: Schema) -> bool:
    """Whether a fact told in the past tense still holds, as in "The budget was set to 5"."""
    return (
        any(word in schema.light for word in content(clause))
        or re.search(r"\b(?:has|have)\b", clause) is not None
        or fact.attribute in ("status", "member")
    )


def _labelled(e: Evidence, statement: Statement, schema: Schema, *, alone: bool) -> Evidence:
    """The evidence with its attribute's label and its value for a text, where that can stand for the sentence."""
    known = schema.attribute(e.attribute)
    # A label drops the rest of the sentence, so it is used only where the rest may outlive the value.
    if e.guess or e.negated or e.kind != "state" or (alone and not statement.fields and not (known and known.one)):
        return e
    why = reason(statement.text)
    return e._replace(text=f"{label_of(e.attribute, e.qualifier)} {e.value}{', ' if why else ''}{why}")
