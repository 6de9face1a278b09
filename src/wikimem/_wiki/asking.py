"""Wiring `ask`."""

from dataclasses import dataclass, replace

from wikimem._core.results import Answer
from wikimem._core.text.secrets import redacted
from wikimem._jobs.answer.amendments import with_amendments
from wikimem._jobs.answer.answering import as_answer
from wikimem._jobs.answer.evidence import gather
from wikimem._search.question import read_question
from wikimem._stages.builtin.quoting import BuiltinAnswerer
from wikimem._stages.protocols import Answerer, Inquiry, Note
from wikimem._wiki.session import Session


@dataclass(frozen=True, slots=True)
class Research:
    """A question with the evidence that was found for it."""

    inquiry: Inquiry
    notes: list[Note]
    answerer: Answerer
    model: str
    as_of: str

    def answer(self) -> Answer:
        """Call it outside the session's turn, so that a slow model holds up no other thread."""
        return replace(as_answer(self.answerer.answer(self.inquiry, self.notes), self.model), as_of=self.as_of or None)


def research(session: Session, text: str, history: tuple[tuple[str, str], ...], as_of: str, known: str) -> Research:
    text, history = redacted(text), tuple((redacted(asked), redacted(said)) for asked, said in history)
    with session.fresh() as vault:
        cast, inquiry = session.cast(answering=True), Inquiry(text, (as_of or known or vault.clock())[:10], history)
    answerer = cast.answerer if cast else BuiltinAnswerer(vault.schema)  # the model may sit its exam here
    with session.fresh():
        notes = _notes(session, answerer, inquiry, as_of, known)
        session.record_use((note.page for note in notes), text)
    return Research(inquiry, notes, answerer, cast.model.spec if cast and answerer.room else "builtin", as_of)


def saved(session: Session, question: str, answer: Answer) -> Answer:
    from wikimem._wiki.correcting import save_answer

    with session.fresh() as vault:
        return replace(answer, saved=save_answer(vault, " ".join(redacted(question).split()), answer))


def _notes(session: Session, answerer: Answerer, inquiry: Inquiry, as_of: str, known: str) -> list[Note]:
    """The index holds today's passages, so what the wiki knew at a time is answered from claims alone."""
    searcher = session.searcher
    if answerer.room and not known:
        from wikimem._jobs.answer.material import material

        return with_amendments(searcher.update(), material(searcher, inquiry, as_of, answerer.room), as_of)
    notes = gather(searcher, read_question(inquiry.question, session.vault.clock()), as_of, known)
    notes = notes if known else with_amendments(searcher.update(), notes, as_of)
    return sorted(notes, key=lambda note: note.date) if answerer.room else notes
