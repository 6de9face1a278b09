"""Asking a model what each sentence of a document says. The answer depends only on text, schema and model."""

import json
import math
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from typing import Any

from wikimem._core.errors import TooLong
from wikimem._core.schema import Schema
from wikimem._jobs.ingest.prompts import prompt
from wikimem._models import Model, Request, Usage, estimate_tokens
from wikimem._sources import Document, Statement
from wikimem._stages.builtin.ground import Proposals, ground, ground_subject
from wikimem._stages.builtin.salience import is_statement

Triple = tuple[str, str, str]
# Small models lose their place in longer chunks.
_SENTENCES, _SUBJECTS = 10, 4
_BOUND = 60  # characters of a string, for a model that has looped
_EXAMPLE: dict[str, list[Triple]] = {
    "Ida Brandt runs the Tern migration.": [("Tern migration", "lead", "Ida Brandt")],
    "It has 12 workers and is due on 3 May 2024.": [
        ("Tern migration", "workers", "12"),
        ("Tern migration", "deadline", "3 May 2024"),
    ],
    "Kafka keeps each message for a week.": [("Kafka", "retention", "a week")],
    "This should make replays easier.": [],
}
_EXAMPLE_SUBJECTS = {"Tern migration": "project", "Kafka": "system", "Ida Brandt": "person"}


@dataclass(frozen=True, slots=True)
class Chunk:
    title: str
    statements: tuple[tuple[int, Statement], ...]

    @property
    def sentences(self) -> list[str]:
        return [f"{s.speaker}: {s.text}" if s.speaker else s.text for _, s in self.statements]


@dataclass(frozen=True, slots=True)
class Reading:
    """A model's reply about a chunk, unchecked."""

    chunk: Chunk
    subjects: list[tuple[str, str]]
    triples: list[list[Triple]]


def chunks_of(document: Document, context_tokens: int, known: Container[str] = ()) -> list[Chunk]:
    """Without the `known` quotes, which an earlier version had, and without rows, which need no model."""
    groups: list[list[tuple[int, Statement]]] = []
    size = 0
    for i, statement in enumerate(document.statements):
        needs_none = statement.task or statement.quote in known or (statement.setting.about and statement.fields)
        if is_statement(statement) and not needs_none and statement.speaker.lower() != "assistant":
            cost = estimate_tokens(statement.text)
            if not groups or len(groups[-1]) == _SENTENCES or size + cost > context_tokens // 6:
                groups.append([])
                size = 0
            groups[-1].append((i, statement))
            size += cost
    return [Chunk(document.title[:200], tuple(group)) for group in groups]


def _keys(sentences: list[str]) -> list[str]:
    """Each answer is filed under the first words of its sentence: small models copy well and count badly."""
    keys: list[str] = []
    for sentence in sentences:
        key = " ".join("".join(c for c in sentence if c.isalnum() or c == " ").split()[:3])[:30] or "text"
        keys.append(key if key not in keys and key != "subjects" else f"{key} {len(keys) + 1}")
    return keys


def _turn(title: str, sentences: list[str]) -> str:
    return "\n".join([f"Title: {title}", *sentences])


def request_for(chunk: Chunk, schema: Schema, *, bounded: bool = False) -> Request:
    types = [t.name for t in schema.types if t.name not in ("decision", "episode")] or ["decision"]
    system = prompt(
        "extract",
        guidance=schema.guidance,
        types=", ".join(types),
        attributes=", ".join(a.name for a in schema.attributes),
    )
    shown = {"subjects": [(name, schema.type(kind).name) for name, kind in _EXAMPLE_SUBJECTS.items()]} | dict(
        zip(_keys(list(_EXAMPLE)), _EXAMPLE.values(), strict=True)
    )
    cell = {"type": "string", "maxLength": _BOUND} if bounded else {"type": "string"}
    triple = {"type": "array", "items": cell, "minItems": 3, "maxItems": 3}
    pair = {"type": "array", "items": cell, "minItems": 2, "maxItems": 2}
    sentences = chunk.sentences
    fields = {"subjects": {"type": "array", "items": pair, "maxItems": min(_SUBJECTS, len(sentences) + 1)}}
    for key, sentence in zip(_keys(sentences), sentences, strict=True):
        fields[key] = {
            "type": "array",
            "items": triple,
            "maxItems": 2 if " and " in sentence and len(sentence) < 160 else 1,
        }
    turns = (
        _turn("Weekly sync", list(_EXAMPLE)),
        json.dumps(shown, separators=(",", ":")),
        _turn(chunk.title, sentences),
    )
    most = 120 + sum(40 + estimate_tokens(sentence) for sentence in sentences)
    return Request(
        system,
        turns,
        2 * most if bounded else most,
        {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False},
    )


def expected_reply_tokens(chunk: Chunk) -> int:
    return 25 + 20 * len(chunk.statements)


def read_chunk(chunk: Chunk, schema: Schema, model: Model, usage: Usage) -> list[Reading]:
    """If the prompt or the reply does not fit, each half is asked about in turn."""
    keys = _keys(chunk.sentences)

    def rows(value: Any, width: int, longest: float) -> list[Any]:
        if not isinstance(value, list):
            raise TypeError("an entry is not a list")
        value = [value] if value and isinstance(value[0], str) else value
        found = [tuple(map(str, row)) for row in value if isinstance(row, list) and len(row) == width]
        return [row for row in found if max(map(len, row)) < longest]

    def checked(reply: Any, longest: float = math.inf) -> Reading:
        if not any(key in reply for key in keys):
            raise ValueError("it says nothing about the sentences")
        triples = [rows(reply.get(key, []), 3, longest) for key in keys]
        return Reading(chunk, rows(reply.get("subjects", []), 2, longest), triples)

    try:
        return [model.json(request_for(chunk, schema), checked, usage)]
    except TooLong:
        half = len(chunk.statements) // 2
        if not half:
            # A small model can repeat a word for ever. The server can end such a string, which is then no answer.
            return [model.json(request_for(chunk, schema, bounded=True), partial(checked, longest=_BOUND), usage)]
    parts = (chunk.statements[:half], chunk.statements[half:])
    return [reading for part in parts for reading in read_chunk(Chunk(chunk.title, part), schema, model, usage)]


def checked_proposals(
    document: Document, readings: list[Reading], schema: Schema, examined: Callable[[], bool]
) -> Proposals:
    proposals = Proposals()
    mentions: dict[str, int] = {}
    for reading in readings:
        sections = dict.fromkeys(s.section for _, s in reading.chunk.statements)
        context = " . ".join([document.title, *sections, *reading.chunk.sentences])
        for name, kind in reading.subjects:
            if subject := ground_subject(name, context):
                mentions[subject] = mentions.get(subject, 0) + 1
                # A small model's types are little better than chance, so they need a word of the type in the text.
                wanted = schema.type(kind)
                backed = (
                    examined()
                    or not wanted.words
                    or any(f"{subject.lower()} {word}" in context.lower() for word in wanted.words)
                )
                proposals.subjects.setdefault(
                    subject, wanted.name if backed and (wanted.name != "person" or " " in subject) else ""
                )
        for (position, statement), triples in zip(reading.chunk.statements, reading.triples, strict=True):
            for triple in dict.fromkeys(triples):
                fact = ground(triple, statement.text, context, schema, examined=examined())
                if isinstance(fact, str):
                    proposals.dropped.append((f"{triple[0]}, {triple[1]}: {triple[2]}", fact))
                else:
                    proposals.facts.setdefault(position, []).append(fact)
    proposals.subjects = dict(sorted(proposals.subjects.items(), key=lambda item: -mentions[item[0]]))
    return proposals
