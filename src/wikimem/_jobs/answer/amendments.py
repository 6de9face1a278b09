"""Notes from a document that a later one supersedes in part. Nothing says which part, so a reader is shown both."""

from dataclasses import replace

from wikimem._core.text.dates import end_of
from wikimem._core.text.words import content
from wikimem._jobs.answer.evidence import claim_note
from wikimem._search.corpus import Corpus
from wikimem._search.selection import Match
from wikimem._stages.protocols import Note

# The share of a note's words that a claim of the later document must have to be about the same thing.
_SAME_MATTER = 0.6
_EVERY_LINE = 10**9


def with_amendments(corpus: Corpus, notes: list[Note], as_of: str) -> list[Note]:
    later = {path: _later_claims(corpus, path, as_of) for path in {note.citations[0].source for note in notes}}
    return [replace(note, amended=_nearest(note, later[note.citations[0].source])) for note in notes]


def _later_claims(corpus: Corpus, path: str, as_of: str) -> list[Note]:
    shelf = corpus.shelf_of(path)
    sources = shelf.vault.sources
    successors = [
        successor
        for source in sources.all("raw", path)
        for successor, in_part in sources.succession(source).successors
        if in_part and successor.date <= (end_of(as_of) or "9")
    ]
    units = (unit for successor in successors for unit in shelf.store.claims_at(successor.path, 0, _EVERY_LINE))
    return [claim_note(Match(unit, 0, unit.status)) for unit in units if unit.status == "current"]


def _nearest(note: Note, later: list[Note]) -> tuple[Note, ...]:
    words = content(note.citations[0].quote) if later else frozenset()

    def likeness(other: Note) -> tuple[int, int]:
        theirs = content(other.citations[0].quote)
        return len(words & theirs), -len(theirs)

    best = max(later, key=likeness, default=None)
    is_about_it = best and likeness(best)[0] >= _SAME_MATTER * len(words) and best.text != note.text
    return (best,) if best and is_about_it else ()
