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
    # "New York" announces no change.
    unnamed = re.sub(rf"(?<=\S ){NAME}", "X", clause.replace(fact.value, "X") if fact and fact.value else clause)
    ending = schema.pattern("ending").search(unnamed)
    ends = bool(ending and (" " in ending.group() or fact or ending.group() != "left"))
    was = fact.was if fact else old_value(clause)
    changed = ends or schema.says("change", unnamed) or text.startswith(("From now on", "Now ")) or bool(fact and was)
    hedged = schema.says(
        "maybe",
        re.sub(
            NAME,
            lambda m: "X" if m.start() else m.group(),
            text.replace(reason(text), "").replace(fact.value, "") if fact else text.replace(reason(text), ""),
        ),
    )
    hedged = (
        hedged or text.endswith("?") or re.search(r"\bmay\b" if record else r"\b(?:may|should)\b", clause) is not None
    )
    settled = fact is not None and (
        any(word in schema.light for word in content(clause))
        or re.search(r"\b(?:has|have)\b", clause)
        or fact.attribute in ("status", "member")
    )
    kind = "maybe" if hedged else "event" if is_in_the_past(clause) and not changed and not settled else "state"
    e = Evidence(
        start_line=statement.start_line, end_line=statement.end_line, quote=statement.quote, text=text, kind=kind,
        page=statement.setting.page, date=statement.setting.date,
        speaker=statement.speaker if statement.depth else "", context=statement.context if statement.depth > 1 else "",
        negated=ends or is_negated(re.sub(r", not .*", "", unnamed)), changed=changed, was=was if changed else "",
        qualifier=qualifier,
    )  # fmt: skip
    if fact is None:
        return e._replace(qualifier="")
    e = e._replace(attribute=fact.attribute, value=fact.value, guess=fact.guess)
    known = schema.attribute(fact.attribute)
    # A label drops the rest of the sentence, so it is used only where the rest may outlive the value.
    if fact.guess or e.negated or kind != "state" or (alone and not statement.fields and not (known and known.one)):
        return e
    why = reason(text)
    return e._replace(text=f"{label_of(fact.attribute, qualifier)} {fact.value}{', ' if why else ''}{why}")
