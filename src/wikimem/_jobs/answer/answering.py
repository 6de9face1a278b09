"""The answer itself: quoted by `builtin`, or written by a model and then checked."""

from collections.abc import Callable
from pathlib import Path

from wikimem._core.results import Answer
from wikimem._core.schema import Schema
from wikimem._core.text.dates import find_dates, spelled, with_days
from wikimem._core.text.words import content
from wikimem._jobs.answer.checking import CheckedReply
from wikimem._jobs.answer.evidence import Note
from wikimem._jobs.answer.quoting import dispute, quoted, when
from wikimem._jobs.answer.relevance import Relevance
from wikimem._models import Model, Request, estimate_tokens
from wikimem._search.question import Question

# How much of what the question asks about a note must have, to be shown to a model.
_TO_SHOW = 0.25
# A model is shown one note for this much of its context. Reading is most of a small model's time.
_CONTEXT_A_NOTE, _FEWEST_SHOWN = 800, 3


def answer(
    question: Question,
    notes: list[Note],
    schema: Schema,
    model: Model | None,
    on_text: Callable[[str], None] | None = None,
) -> Answer:
    relevance, spec = Relevance(question, notes, schema), model.spec if model else "builtin"
    if not relevance.has_every_name(notes) or relevance.mistakes_the_speaker(notes):
        return Answer(None, [], spec)
    if model:
        shown = _to_show(notes, relevance)[: max(_FEWEST_SHOWN, model.config.context_tokens // _CONTEXT_A_NOTE)]
        return _written(question, shown, model, on_text) if shown else Answer(None, [], spec)
    text, chosen = quoted(question, notes, relevance)
    if on_text:
        on_text(text)
    return _answer(text, chosen, spec, [])


def _to_show(notes: list[Note], relevance: Relevance) -> list[Note]:
    scored = sorted(((relevance.of(note), note) for note in notes), key=lambda pair: -round(pair[0] * 2))
    share, chain = relevance.chain(notes)
    chain = chain if all(share > score for score, _ in scored) else []
    shown = list(dict.fromkeys([*chain, *(note for score, note in scored if score >= _TO_SHOW)]))
    if shown and shown[0].speaker:  # a reply need share no word with the question, and search has weighed that
        shown = [note for note in notes if note.speaker or note in shown]
    return _without_repeats(shown)


def _without_repeats(notes: list[Note]) -> list[Note]:
    """A sentence from a chat says less than the turn that it is in."""
    turns = [note.text for note in notes if note.speaker and not note.claim]
    return [n for n in notes if n.rivals or not (n.claim and any(n.text in turn for turn in turns))]


def _answer(text: str, notes: list[Note], model: str, unsupported: list[str]) -> Answer:
    used = [side for note in notes for side in (note, *note.rivals)]
    citations = list(dict.fromkeys(citation for note in used for citation in note.citations))
    return Answer(
        text or None, citations, model, list(dict.fromkeys(note.claim for note in used if note.claim)), unsupported
    )


def _shown(note: Note, question: Question) -> str:
    label, _, value = note.text.partition(": ")
    if note.attribute and label.lower().startswith(note.attribute):
        fact = f"{label.lower()} of {note.subject}"
        # Code has picked what held at the time asked about. A small model cannot tell that from two dates.
        time = next(find_dates(question.text), None) if question.period and not question.about_the_past else None
        if note.maybe or (note.status == "superseded" and not time):
            return f"The {fact} {'was' if note.until else 'is'} {value}.{when(note)}"
        if note.until and time:
            return f"In {question.text[time.start : time.end]}, the {fact} was {value}."
        return f"The {fact} is {value}."
    about = note.speaker or note.subject
    text = note.text if content(about) <= content(note.text) else f"{about}: {note.text}"
    if not note.date:
        return text
    # A claim's date is already the day that it tells of. A small model cannot work out "yesterday" in a passage.
    text = text if note.claim else with_days(text, note.date)
    return f"[{spelled(note.date)}] {text}"


def _written(question: Question, notes: list[Note], model: Model, on_text: Callable[[str], None] | None) -> Answer:
    room = model.config.context_tokens // 3
    texts = [_shown(note, question) for note in notes]
    texts = [text for i, text in enumerate(texts) if not i or sum(map(estimate_tokens, texts[: i + 1])) <= room]
    listing = "\n".join(["Notes:", *(f"- {text}" for text in texts), "", f"Question: {question.text}"])
    system = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8").strip()
    reply = CheckedReply(texts, question.text, on_text or (lambda _: None))
    reply.end(model.text(Request(system, (listing,), 300), reply.take if on_text else None))
    used = [notes[i] for i in reply.backing]
    if not used:
        return Answer(None, [], model.spec)
    disputes = "".join(f"\n{line}" for line in dict.fromkeys(dispute(note) for note in used if note.rivals))
    if on_text:
        on_text(disputes)
    return _answer(reply.text + disputes, used, model.spec, reply.unsupported)
