"""Checking what an agent proposes against the source."""

import re
from dataclasses import dataclass, field

from wikimem._core.schema import Schema
from wikimem._core.text.dates import without_dates
from wikimem._core.text.names import tidy_name
from wikimem._core.text.values import same_value, tokens, unsupported
from wikimem._core.text.words import CJK, STOP, content, fold, squeeze
from wikimem._stages.builtin.cues import Fact
from wikimem._stages.builtin.slots import old_value, value_at

_NAME_WORDS = 8


@dataclass(slots=True)
class Proposals:
    """What survived the checks. `facts` is keyed by the statement's position."""

    subjects: dict[str, str] = field(default_factory=dict)  # name -> suggested type
    facts: dict[int, list[Fact]] = field(default_factory=dict)
    dropped: list[tuple[str, str]] = field(default_factory=list)  # text and reason


def stands_in(text: str, source: str) -> bool:
    """Whether the source has every word, number and unit of the text."""
    wanted = [token for token in tokens(text) if token not in STOP and not token.startswith("@")]
    if any(f"{CJK[0]}" <= char for char in text):
        return fold(text) in fold(source)
    known = set(tokens(source))
    return (
        bool(tokens(text))
        and not unsupported(text, source)
        and all(token in known or token.isdigit() for token in wanted)
    )


def ground_subject(name: str, context: str) -> str:
    name = tidy_name(name)
    is_name = content(without_dates(name)) and any(char.isalpha() for char in name) and len(name.split()) <= _NAME_WORDS
    return name if is_name and stands_in(name, context) else ""


def ground(proposal: tuple[str, str, str], sentence: str, context: str, schema: Schema) -> Fact | str:
    """The fact, or the reason for dropping it."""
    name, attribute, value = proposal[0], schema.attribute_name(proposal[1])[:40], squeeze(proposal[2]).rstrip(".")
    subject = ground_subject(name, context)
    if not subject:
        return "subject not in source"
    if not stands_in(value, sentence):
        return "value not in source"
    # The denial belongs to the sentence. Inside the value it would be overlooked.
    value = re.sub(r"^.*?\b(?:no longer|not|never) (?:an? )?(?=\S)", "", value)
    if not content(attribute) or content(value) <= content(subject):
        return "says nothing"
    was = old_value(sentence)
    if (
        was
        and same_value(value, was, schema.spellings)
        and (schema.says("change", sentence) or f"{was} to " in sentence)
    ):
        return "the source gives this as the old value"
    known = schema.attribute(attribute)
    fits = known is None or known.kind in ("text", "choice") or bool(value_at(value, known.kind))
    return Fact(
        attribute.replace(",", ""),
        value,
        subject,
        was=was if schema.says("change", sentence) else "",
        guess="" if fits else "model",
    )
