"""Whether a protected page earns its place: what the wiki can still answer without it."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from wikimem._core.results import Action
from wikimem._jobs.answer.evidence import gather
from wikimem._search.question import read_question
from wikimem._search.searcher import Searcher
from wikimem._stages.builtin.quoting import BuiltinAnswerer
from wikimem._stages.protocols import Inquiry, Note
from wikimem._store.vault import Vault


def audit(vault: Vault, searcher: Searcher, protected: list[str], questions: Iterable[str]) -> list[Action]:
    """It only reports. A page's own passages are left out with it, or they would always stand in for it."""
    asked = list(dict.fromkeys(questions)) if protected else []
    needed: Counter[str] = Counter()
    for text in asked:
        question = read_question(text, vault.clock())
        notes = gather(searcher, question, "", "", mode="keyword")
        answer = partial(BuiltinAnswerer(vault.schema).answer, Inquiry(text, vault.clock()))
        full = [sentence.text for sentence in answer(notes).sentences]
        for page in {note.page for note in notes}.intersection(protected) if full else ():
            needed[page] += [sentence.text for sentence in answer(_without(notes, page)).sentences] != full
    if not asked:
        return [Action("not audited", "", "no question has been saved or asked here")] if protected else []
    return [
        Action(
            "earns its place", page, f"{needed[page]} of {len(asked)} questions get another answer, or none, without it"
        )
        if needed[page]
        else Action("not needed", page, f"none of {len(asked)} questions depends on it; it stays protected")
        for page in sorted(protected, key=lambda page: (-needed[page], page))
    ]


def _without(notes: list[Note], page: str) -> list[Note]:
    quotes = [c.quote for note in notes if note.page == page for c in note.citations]
    return [
        n for n in notes if n.page != page and (n.claim or not any(quote in n.citations[0].quote for quote in quotes))
    ]
