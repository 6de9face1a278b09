"""Claims that an agent submits as subject, attribute and value. They annotate builtin's reading of their sentences."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from wikimem._core.schema import Schema
from wikimem._core.text.words import squeeze
from wikimem._sources import Document, Statement
from wikimem._stages.builtin.ground import Proposals, ground, ground_subject
from wikimem._stages.builtin.salience import is_statement

_SENTENCES = 50


class Passage(NamedTuple):
    title: str
    statements: tuple[tuple[int, Statement], ...]  # each with its position in the document

    @property
    def sentences(self) -> list[str]:
        return [f"{s.speaker}: {s.text}" if s.speaker else s.text for _, s in self.statements]


def passages_of(document: Document, known: Container[str]) -> list[Passage]:
    """At least one. They leave out the `known` quotes, which an earlier version had, and rows, which need no agent."""
    wanted = [
        (i, s)
        for i, s in enumerate(document.statements)
        if is_statement(s)
        and s.speaker.lower() != "assistant"
        and not (s.task or s.quote in known or (s.setting.about and s.fields))
    ]
    return [
        Passage(document.title, tuple(wanted[at : at + _SENTENCES])) for at in range(0, len(wanted) or 1, _SENTENCES)
    ]


def add_claims(proposals: Proposals, passage: Passage, claims: Sequence[Sequence[str]], schema: Schema) -> None:
    """Each claim is a subject, an attribute, a value and a quote. Code finds the sentence."""
    context = " . ".join([passage.title, *dict.fromkeys(s.section for _, s in passage.statements), *passage.sentences])
    for subject, attribute, value, quote in dict.fromkeys(map(tuple, claims)):
        words = squeeze(quote or value)
        places = ((i, s) for i, s in passage.statements if words in f"{s.speaker}: {s.text}" or words in s.quote)
        place = next(places, None) if words else None
        missing = f"{'quote' if quote else 'value'} not in source"
        fact = ground((subject, attribute, value), place[1].text, context, schema) if place else missing
        if name := ground_subject(subject, context):
            proposals.subjects.setdefault(name, schema.type("").name)
        if isinstance(fact, str):
            proposals.dropped.append((f"{subject}, {attribute}: {value}", fact))
        elif place:
            proposals.facts.setdefault(place[0], []).append(fact)
