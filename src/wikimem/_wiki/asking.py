"""Wiring `ask`."""

from collections.abc import Callable
from dataclasses import replace

from wikimem._core.results import Answer
from wikimem._jobs.answer.answering import answer
from wikimem._jobs.answer.evidence import gather
from wikimem._search.question import read_question
from wikimem._wiki.session import Session


def ask(
    session: Session, text: str, as_of: str, known: str, save: bool, on_text: Callable[[str], None] | None
) -> Answer:
    with session.fresh() as vault:
        question = read_question(text, vault.clock())
        notes = gather(session.searcher, question, as_of, known)
        result = replace(
            answer(question, notes, vault.schema, session.model(answering=True), on_text), as_of=as_of or None
        )
        session.record_use((note.page for note in notes), text)
        if not save or result.answer is None:
            return result
        from wikimem._wiki.correcting import save_answer

        return replace(result, saved=save_answer(vault, " ".join(text.split()), result))
