"""Answering with no model, in the words of the best notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wikimem._core.schema import Schema
from wikimem._core.text.sentences import sentences
from wikimem._core.text.words import content
from wikimem._search.question import Question, read_question
from wikimem._stages.builtin.relevance import Relevance
from wikimem._stages.protocols import CitedSentence, Inquiry, Note, Response

# How much of what the question asks about a note must have.
_TO_QUOTE = 0.51
_QUOTED = 3
_GIVES_A_REASON = re.compile(r"\b(?:because|so that|due to|in order to|to (?:avoid|allow|reduce|remove|simplify))\b")


@dataclass(frozen=True, slots=True)
class BuiltinAnswerer:
    schema: Schema
    room: int = 0

    def answer(self, inquiry: Inquiry, notes: Sequence[Note]) -> Response:
        question, hits = read_question(inquiry.question, inquiry.day), list(notes)
        relevance = Relevance(question, hits, self.schema)
        if not relevance.has_every_name(hits) or relevance.mistakes_the_speaker(hits):
            return Response()
        lines: dict[str, list[Note]] = {}
        for note in _chosen(question, hits, relevance):
            lines.setdefault(_line(note, relevance), []).extend([note, *note.rivals])
        return Response([CitedSentence(text, tuple(cited)) for text, cited in lines.items()], on_lines=True)


def _chosen(question: Question, notes: list[Note], relevance: Relevance) -> list[Note]:
    scored = [(relevance.of(note), note) for note in notes]
    best = max((score for score, _ in scored), default=0.0)
    share, chain = relevance.chain(notes)
    chosen = [note for score, note in scored if score == best >= _TO_QUOTE]
    # Passages only repeat the claims that were made from them.
    chosen = [note for note in chosen if note.claim] or chosen
    if question.text.lower().startswith("why"):
        chosen = [note for note in chosen if _GIVES_A_REASON.search(note.text)] or chosen
    chosen = sorted(chosen, key=lambda note: (note.maybe, not note.attribute))[:_QUOTED]
    return chain if chain and share > best and share >= _TO_QUOTE else chosen


def _when(note: Note) -> str:
    marks = [f"{note.date} to {note.until}" if note.until else note.date, "proposed" if note.maybe else ""]
    return f" ({', '.join(filter(None, marks))})" if any(marks) else ""


def _line(note: Note, relevance: Relevance) -> str:
    if note.rivals:
        return dispute(note)
    text = note.text
    if not note.claim:
        own = sentences(text)
        most = max(len(content(sentence) & relevance.topic) for sentence in own) if own else 0
        text = " ".join([s for s in own if len(content(s) & relevance.topic) == most][:2])
    about = note.speaker or note.subject
    return f"{text if content(about) <= content(text) else f'{about}: {text}'}{_when(note)}"


def dispute(note: Note) -> str:
    sides = sorted((note, *note.rivals), key=lambda side: (side.date, side.claim))
    return (
        f"Disputed, on {note.subject}: "
        + "; against ".join(f"{s.text.rstrip('.')} ({s.citations[0].source}, {s.date})" for s in sides)
        + "."
    )
