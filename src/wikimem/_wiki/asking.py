"""Wiring `ask`."""

from collections.abc import Callable
from dataclasses import replace

from wikimem._core.results import Answer
from wikimem._core.text.secrets import redacted
from wikimem._jobs.answer.answering import as_answer
from wikimem._jobs.answer.evidence import gather
from wikimem._search.question import read_question
from wikimem._stages.builtin.quoting import BuiltinAnswerer
from wikimem._stages.protocols import Answerer, Inquiry, Note
from wikimem._wiki.session import Session


def ask(
    session: Session,
    text: str,
    history: tuple[tuple[str, str], ...],
    as_of: str,
    known: str,
    save: bool,
    on_text: Callable[[str], None] | None,
) -> Answer:
    text, history = redacted(text), tuple((redacted(asked), redacted(said)) for asked, said in history)
    with session.fresh() as vault:
        cast, inquiry = session.cast(answering=True), Inquiry(text, (as_of or known or vault.clock())[:10], history)
        answerer = cast.answerer if cast else BuiltinAnswerer(vault.schema)
        notes = _notes(session, answerer, inquiry, as_of, known)
        result = as_answer(answerer.answer(inquiry, notes), cast.model.spec if cast and answerer.room else "builtin")
        result = replace(result, as_of=as_of or None)
        session.record_use((note.page for note in notes), text)
        if on_text and result.answer:
            on_text(result.answer)
        if not save or result.answer is None:
            return result
        from wikimem._wiki.correcting import save_answer

        return replace(result, saved=save_answer(vault, " ".join(text.split()), result))


def _notes(session: Session, answerer: Answerer, inquiry: Inquiry, as_of: str, known: str) -> list[Note]:
    """The index holds today's passages, so what the wiki knew at a time is answered from claims alone."""
    if answerer.room and not known:
        from wikimem._jobs.answer.material import material

        return material(session.searcher, inquiry, as_of, answerer.room)
    notes = gather(session.searcher, read_question(inquiry.question, session.vault.clock()), as_of, known)
    return sorted(notes, key=lambda note: note.date) if answerer.room else notes
